// Node.js runs this in a folder that server/site/bundles.py has filled. It is no part of a site.

import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";
import { startPython, unpack } from "./python.mjs";

// Compiled code keeps its line numbers, but not its columns, which only underline a part of a traceback.
const options = { indexURL: "./", env: { PYTHONNODEBUGRANGES: "1" } };
const python = await startPython(loadPyodide, await unpack(readFileSync("files.bin")), options);
try {
  const { compiled_files } = python.pyimport("ecstep.server.site.browser.precompile");
  writeFileSync("compiled.zip", compiled_files().toJs());
} catch (error) {
  const lines = String(error).split("\n");
  writeFileSync("failure", lines.findLast((line) => line.includes(error.type)) ?? lines[0]);
}
