// Starts the browser's Python from the files that server/site/bundles.py has packed.
//
// It imports nothing, since the worker gets it as text. Node.js runs it too, while a site is built.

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
