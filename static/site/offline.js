// Downloads the large files, and has the service worker keep the site for use without a network.

import { asset, ROOT } from "./places.js";

const CACHE = `ecstep ${asset("").pathname}`; // as service-worker.js names it

// The page puts a large file into the cache itself, so that the service worker need not download it again.
export async function download(url, onBytes = () => {}) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.pathname} gave the status ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, output) {
      onBytes(chunk.length);
      output.enqueue(chunk);
    },
  });
  const content = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
  try {
    const cache = await caches.open(CACHE);
    if (!(await cache.match(url))) await cache.put(url, new Response(content));
  } catch {
    // Without HTTPS or without room there is no cache, and the site works as long as the network does.
  }
  return content;
}

export async function downloadPacked(url) {
  return new Response(new Blob([await download(url)]).stream().pipeThrough(new DecompressionStream("gzip")));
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
