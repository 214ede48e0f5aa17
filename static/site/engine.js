// The page's end of the engine's worker: it downloads and starts it, and ends it if a scene hangs it.
//
// The worker runs code that may have come from anyone, so nothing that it says is trusted.

import { download, downloadPacked, keepForOffline, keepInCache } from "./offline.js";
import { asset, ROOT, sceneCalled } from "./places.js";
import settings from "./settings.js";

const GRACE_MS = 2000; // for the engine's own watchdog, which can name the line
let files = null;

async function downloadAll(onProgress, cache) {
  const ending = new AbortController();
  const options = { cache, signal: ending.signal };
  let bytes = 0;
  function onBytes(more) {
    bytes += more;
    if (!ending.signal.aborted) onProgress(bytes / settings.engineBytes);
  }
  const text = async (name) => new TextDecoder().decode(await download(asset(name), options));
  const bundles = [new URL(settings.runtime, ROOT), asset("app.bin")];
  onProgress(0);
  const [runtime, app, python, worker] = await Promise.all([
    ...bundles.map((url) => download(url, { ...options, onBytes })),
    text("site/python.js"),
    text("site/worker.js"),
  ]).finally(() => ending.abort());
  if (bytes !== settings.engineBytes) throw new Error("its files are incomplete or damaged");
  await Promise.all([runtime, app].map((content, index) => keepInCache(bundles[index], content)));
  keepForOffline();
  return { runtime, app, python, worker };
}

// The second try goes past the browser's own cache, which may be what holds a damaged file.
const downloadTwice = (onProgress) =>
  downloadAll(onProgress, "default")
    .catch(() => downloadAll(onProgress, "reload"))
    .catch((error) => {
      const reason = error instanceof TypeError ? "the connection failed" : error.message;
      throw new Error(`The engine could not be downloaded: ${reason}.`);
    });

async function fileOf(name) {
  try {
    return await (await downloadPacked(asset(sceneCalled(name).download))).arrayBuffer();
  } catch {
    return undefined;
  }
}

// The listeners are onProgress, onReply, onHang and onCrash. The engine has ended after the last two.
export async function startEngine({ onProgress, onReply, onHang, onCrash }) {
  files ??= await downloadTwice(onProgress);
  onProgress(1);
  const frame = Object.assign(document.createElement("iframe"), { src: asset("sandbox.html"), hidden: true });
  const loaded = new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
  document.body.append(frame);
  await loaded;
  if (!frame.contentDocument?.querySelector("iframe")) {
    frame.remove();
    throw new Error("The engine could not be downloaded: sandbox.html did not arrive.");
  }

  const { port1: port, port2 } = new MessageChannel();
  const sandbox = frame.contentWindow[0];
  const plots = new Map();
  const ending = new AbortController();
  let running = {};
  let timer = 0;
  let runsSince = Infinity; // when the frame or the set-up that is running began

  function end() {
    clearTimeout(timer);
    ending.abort();
    port.close();
    frame.remove(); // and so its worker, and any that this has started
  }

  function expectWithin(ms) {
    clearTimeout(timer);
    timer = setTimeout(() => {
      end();
      onHang(running);
    }, ms);
  }

  function watch(message) {
    runsSince = message.running === null ? Infinity : Math.min(runsSince, performance.now());
    if (message.running === null) return clearTimeout(timer);
    if (message.running) running = { file: String(message.running) };
    if (message.line) running.line = String(message.line);
    if (message.stopped) running.message = String(message.stopped);
    if (message.stopped) expectWithin(GRACE_MS);
    else if (!running.message) expectWithin(settings.timeLimit * 1000 + GRACE_MS);
  }

  const engine = {
    end,
    isStuckSince: (time) => runsSince < time,
    request: (request) => port.postMessage({ request: JSON.stringify(request) }),
    giveDropped: ({ name, content, kept }) => port.postMessage({ dropped: name, content, kept }),
    plotsOf(url) {
      port.postMessage({ plotsOf: url });
      return new Promise((resolve) => plots.set(url, [...(plots.get(url) ?? []), resolve]));
    },
  };

  return new Promise((resolve, reject) => {
    let isStarted = false;
    function crash(reason) {
      end();
      if (isStarted) onCrash(String(reason));
      else reject(new Error(`The engine could not start: ${reason || "this browser cannot run it."}`));
    }
    async function take({ data }) {
      const message = JSON.parse(data);
      if (message.reply) onReply(JSON.parse(message.reply));
      else if (message.started) resolve(engine);
      else if (message.crashed) crash(message.crashed);
      else if (message.needs)
        port.postMessage({ fileOf: message.needs, content: await fileOf(message.needs) });
      else if (message.plotsOf) plots.get(message.plotsOf)?.shift()?.(String(message.html));
      else watch(message);
      isStarted ||= Boolean(message.started);
    }
    port.addEventListener("message", take, { signal: ending.signal });
    port.start();
    const onError = ({ source, data }) => source === sandbox && !isStarted && crash(data);
    addEventListener("message", onError, { signal: ending.signal });
    const absent = Object.keys(settings.scenes).filter((name) => sceneCalled(name).download);
    sandbox.postMessage({ ...files, absent, timeLimit: settings.timeLimit }, "*", [port2]);
  });
}
