// Downloads the large files, and has the service worker keep the site for use without a network.

import { asset, ROOT } from "./places.js";

const CACHE = `ecstep ${asset("").pathname}`; // as service-worker.js names it

// The other options are those of fetch.
export async function download(url, { onBytes = () => {}, ...options } = {}) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url.pathname} gave the status ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, output) {
      onBytes(chunk.length);
      output.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter)).arrayBuffer();
}

// The page puts a large file into the cache itself, so that the service worker need not download it again.
// It must be known to be whole, since the cache would go on serving a damaged one.
export async function keepInCache(url, content) {
  try {
    const cache = await caches.open(CACHE);
    if (!(await cache.match(url))) await cache.put(url, new Response(content));
  } catch {
    // Without HTTPS or without room there is no cache, and the site works as long as the network does.
  }
}

export async function downloadPacked(url) {
  const packed = await download(url);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("gzip"));
  const content = await new Response(stream).arrayBuffer();
  await keepInCache(url, packed);
  return new Response(content);
}

export async function keepForOffline() {
  try {
    await navigator.serviceWorker.register(new URL("service-worker.js", ROOT));
    await navigator.serviceWorker.ready;
    document.documentElement.dataset.offline = "ready";
  } catch {
    document.documentElement.dataset.offline = "unavailable";
  }
}
