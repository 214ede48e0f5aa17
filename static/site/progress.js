// Shows how far the engine has loaded, or why it has not. The root element's data-engine says loading, ready or failed.

import settings from "./settings.js";

const PATIENCE_MS = 20_000;
const box = document.getElementById("engine-progress");
const [bar, words, trouble] = box.children;
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
let timer = 0;

function showTrouble(text) {
  box.toggleAttribute("data-trouble", Boolean(text));
  trouble.textContent = text;
}

function show(state, text = "") {
  clearTimeout(timer);
  document.documentElement.dataset.engine = state;
  box.hidden = state === "ready";
  showTrouble(text);
}

export function showLoading(share) {
  show("loading");
  const isDownloading = share < 1;
  bar.value = share; // without a value it is animated, and the painting can slow the engine's start
  const total = settings.engineBytes;
  words.textContent = isDownloading
    ? `Loading the engine: ${megabytes(share * total)} of ${megabytes(total)} MB`
    : "Starting the engine";
  // A connection that has died may never say so. The download goes on, in case it is only slow.
  const stall = isDownloading
    ? "The engine's download has stalled. Check your connection."
    : "The engine is slow to start. You can wait, or try again.";
  timer = setTimeout(showTrouble, PATIENCE_MS, stall);
}

export const showReady = () => box.hidden || show("ready");
export const showFailure = (text) => show("failed", text);
