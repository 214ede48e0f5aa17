// Runs in a sandboxed frame, and starts the worker there. See templates/site/sandbox.html.

addEventListener(
  "message",
  ({ data, ports }) => {
    const worker = new Worker(`data:text/javascript,${encodeURIComponent(data.worker)}`, { type: "module" });
    worker.postMessage(data, ports);
    worker.addEventListener("error", (event) => parent.parent.postMessage(event.message ?? "", "*"));
  },
  { once: true },
);
