// Keeps the site for use without a network. `ecstep site` puts the constant SITE in front of this text.
//
// A file's address changes with its contents, unless it is a page. So pages come from the network if they
// can, and all else from the cache.

const ROOT = new URL("./", location);
const PREFIX = `ecstep ${ROOT.pathname}assets-`;
const CACHE = `ecstep ${ROOT.pathname}${SITE.assets}/`;
const PATIENCE_MS = 3000;

async function keepAll() {
  const cache = await caches.open(CACHE);
  const keep = async (name) => {
    const [url, isPage] = [new URL(name, ROOT), name === "index.html"];
    if (await cache.match(url)) return;
    const known = !isPage && (await caches.match(url));
    const response = known || (await fetch(url, { cache: isPage ? "no-cache" : "force-cache" }));
    if (!response.ok) throw new Error(`${name} gave the status ${response.status}`);
    // Some hosts redirect index.html to its folder, and a browser refuses such a response for a page.
    await cache.put(url, new Response(response.body, response));
  };
  await Promise.all(SITE.kept.map(keep));
  await self.skipWaiting();
}

async function dropOlderVersions() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

const cached = (name) => caches.match(new URL(name, ROOT), { cacheName: CACHE });

async function page(request, standIn) {
  const fresh = fetch(request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh.catch(() => null), late]);
  return response && response.status < 500 ? response : ((await cached(standIn)) ?? fresh);
}

addEventListener("install", (event) => event.waitUntil(keepAll()));
addEventListener("activate", (event) => event.waitUntil(dropOlderVersions()));
addEventListener("fetch", (event) => {
  const { request } = event;
  const url = new URL(request.url);
  if (request.method !== "GET" || !url.href.startsWith(ROOT.href)) return;
  const name = url.pathname.slice(ROOT.pathname.length);
  if (/^(index\.html)?$/.test(name)) event.respondWith(page(request, "index.html"));
  else if (/^scene\/[^/]+\/(index\.html)?$/.test(name)) event.respondWith(page(request, SITE.anyScene));
  else if (/^scene\/[^/]+$/.test(name)) event.respondWith(Response.redirect(new URL(`${name}/`, ROOT)));
  else if (/^(assets|runtime)-/.test(name))
    event.respondWith(cached(name).then((response) => response ?? fetch(request)));
});
