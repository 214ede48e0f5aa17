// What only the owner of the machine has: Share, and the Export button.

import "./share.js";
import { currentAddress } from "./address.js";
import { showStatus } from "./status.js";

const PROGRESS_MS = 400;
const button = document.getElementById("export");
let isExporting = false;

async function showProgress() {
  const text = await fetch("/export/progress").then((response) => response.text(), String);
  if (isExporting && text) showStatus(`${text}…`);
}

function save(blob, name) {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(blob),
    download: name,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function exportScene() {
  if (isExporting) return;
  isExporting = true;
  showStatus("Exporting…");
  const timer = setInterval(showProgress, PROGRESS_MS);
  try {
    const response = await fetch("/export", { method: "POST", body: currentAddress() });
    if (!response.ok) return showStatus(await response.text(), true);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    save(await response.blob(), name);
    showStatus(`${name} is saved. It opens in any browser, with no server.`);
  } catch {
    showStatus("The export did not finish: ecstep does not answer. Is it still running?", true);
  } finally {
    isExporting = false;
    clearInterval(timer);
  }
}

button.addEventListener("click", exportScene);
