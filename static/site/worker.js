// The web worker that runs the engine. It can fetch nothing, so the page hands it all its files.

// WebKit reads no Blob in a worker that has no origin.
const moduleOf = (source) => import(`data:text/javascript,${encodeURIComponent(source)}`);

async function loadPython({ unpack, startPython }, { runtime, app }) {
  // With stack switching, Chromium loses the whole tab when Python fails fatally. The engine needs none.
  delete WebAssembly.Suspending;
  delete WebAssembly.promising;
  const files = new Map((await Promise.all([runtime, app].map(unpack))).flatMap((some) => [...some]));
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
    ["pyodide.mjs", "pyodide.asm.mjs"].map((name) =>
      moduleOf(new TextDecoder().decode(files.get(`pyodide/${name}`))),
    ),
  );
  const realFetch = fetch;
  const headers = { "Content-Type": "application/wasm" };
  globalThis.fetch = async (url) => new Response(files.get(new URL(url).pathname.slice(1)), { headers });
  const started = await startPython(loadPyodide, files, {
    indexURL: "bundle:/pyodide/",
    createPyodideModule,
  });
  globalThis.fetch = realFetch;
  files.clear();
  return started;
}

async function serve(port, start) {
  const starter = await moduleOf(start.python);
  const python = await loadPython(starter, start);
  let isRunning = false;
  function post(text) {
    if (text.startsWith('{"running"')) isRunning = JSON.parse(text).running !== null;
    port.postMessage(text);
  }
  const { Engine } = python.pyimport("ecstep.server.site.browser.engine");
  const engine = Engine(
    post,
    () => python._module.HEAP8.length,
    start.timeLimit,
    JSON.stringify(start.absent),
  );
  python.setInterruptBuffer(starter.ticker(() => isRunning));
  python._api.on_fatal = (error) => post(JSON.stringify({ crashed: String(error) }));
  port.onmessage = async ({ data }) => {
    if (data.request) engine.request(data.request);
    else if (data.dropped)
      engine.take_dropped(data.dropped, new Uint8Array(data.content), new Uint8Array(data.kept));
    else if (data.fileOf) engine.give_file(data.fileOf, data.content && new Uint8Array(data.content));
    else post(JSON.stringify({ plotsOf: data.plotsOf, html: await engine.growth_plots(data.plotsOf) }));
  };
  post(JSON.stringify({ started: true }));
  await engine.serve();
}

addEventListener(
  "message",
  ({ data, ports: [port] }) =>
    serve(port, data).catch((error) => port.postMessage(JSON.stringify({ crashed: String(error) }))),
  { once: true },
);
