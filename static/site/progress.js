// Shows how far the engine has loaded. The root element's data-engine says loading, ready or failed.

import settings from "./settings.js";

const box = document.getElementById("engine-progress");
const [bar, words] = box.children;
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

export function showEngine(state, share = 0) {
  if (state === "ready" && box.hidden) return;
  document.documentElement.dataset.engine = state;
  box.hidden = state !== "loading";
  if (share < 1) bar.value = share;
  else bar.removeAttribute("value");
  const total = settings.engineBytes;
  words.textContent =
    share < 1
      ? `Loading the engine: ${megabytes(share * total)} of ${megabytes(total)} MB`
      : "Starting the engine";
}
