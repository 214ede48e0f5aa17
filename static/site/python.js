// Starts the browser's Python from the files that server/site/bundles.py has packed.
//
// It imports nothing, since the worker gets it as text. Node.js runs it too, while a site is built.

const TICK_MS = 50;
const SIGINT = 2;

export async function unpack(packed) {
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  let offset = 4 + new DataView(buffer).getUint32(0, true);
  const files = new Map();
  for (const [name, size] of JSON.parse(new TextDecoder().decode(buffer.slice(4, offset)))) {
    files.set(name, new Uint8Array(buffer, offset, size));
    offset += size;
  }
  return files;
}

export function startPython(loadPyodide, files, options) {
  function fsInit(FS) {
    for (const [name, content] of files) {
      if (name.startsWith("pyodide/")) continue;
      FS.mkdirTree(`/${name.slice(0, name.lastIndexOf("/"))}`);
      FS.writeFile(`/${name}`, content);
    }
  }
  return loadPyodide({
    lockFileContents: JSON.parse(new TextDecoder().decode(files.get("pyodide/pyodide-lock.json"))),
    fsInit,
    ...options,
    env: { PYTHONHASHSEED: "0", PYTHONDONTWRITEBYTECODE: "1", ...options.env },
  });
}

// Python polls this for a signal while it runs. It is meant to be shared memory, which needs special
// headers. A getter that reads the clock needs none.
export function ticker(isRunning) {
  let due = 0;
  return {
    get 0() {
      if (!isRunning() || performance.now() < due) return 0;
      due = performance.now() + TICK_MS;
      return SIGINT;
    },
    set 0(_) {},
  };
}
