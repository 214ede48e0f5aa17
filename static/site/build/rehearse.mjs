// Node.js runs this in a folder that server/site/rehearsing.py has filled. It is no part of a site.

import { appendFileSync, readFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";
import { startPython, ticker, unpack } from "./python.mjs";

const python = await startPython(loadPyodide, await unpack(readFileSync("files.bin")), { indexURL: "./" });
appendFileSync("results", '""\n'); // a failure from here on is the engine's, and not that of Node.js
const { rehearse } = python.pyimport("ecstep.server.site.browser.rehearsal");
let isListening = false; // no signal may come before Python listens for it
python.setInterruptBuffer(ticker(() => isListening));
function tell(line) {
  appendFileSync("results", `${line}\n`);
  isListening = true;
}
const memoryInUse = () => python._module.HEAP8.length;
await rehearse(readFileSync("feats.json", "utf8"), Number(process.argv[2]), memoryInUse, tell);
process.exit(0);
