// What only the owner of the machine has: Share, and the Export button.

import "./share.js";
import { saveFile } from "../shell/save-file.js";
import { showStatus } from "../shell/status.js";
import { currentAddress } from "../web/address.js";
import { refusalIn } from "../web/refusal.js";

const PROGRESS_MS = 400;
const PLACE_SECONDS = 30 * 60;
const button = document.getElementById("export");
let isExporting = false;

async function showProgress() {
  const text = await fetch("/export/progress").then((response) => response.ok && response.text(), String);
  if (isExporting && text) showStatus(`${text}…`);
}

async function exportScene() {
  if (isExporting) return;
  isExporting = true;
  showStatus("Exporting…");
  const timer = setInterval(showProgress, PROGRESS_MS);
  try {
    const response = await fetch("/export", { method: "POST", body: currentAddress() });
    if (!response.ok) return showStatus(await refusalIn(response), true);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    saveFile(name, await response.blob(), "text/html");
    const remarks = decodeURIComponent(response.headers.get("Ecstep-Remarks") ?? "");
    const saved = `${name} is saved. It opens in any browser, with no server.`;
    showStatus(`${saved}\n${remarks}`.trim(), Boolean(remarks));
  } catch {
    showStatus("The export did not finish: ecstep does not answer. Is it still running?", true);
  } finally {
    isExporting = false;
    clearInterval(timer);
  }
}

button.addEventListener("click", exportScene);

// If ecstep is started again, its new link leads back to this view. See server/room/restart.py.
document.getElementById("debugger").addEventListener("htmx:ws:close", () => {
  const place = encodeURIComponent(currentAddress());
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `ecstep-place-${location.port}=${place}; path=/presenter; max-age=${PLACE_SECONDS}; samesite=lax`;
});
