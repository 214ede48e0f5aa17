// Keeps the address bar on the current view.

// Browsers ignore or refuse history changes past 200 in 10 seconds, and Safari past 100.
const BURST = navigator.vendor.startsWith("Apple") ? 50 : 150;
const BURST_MS = 10_000;
const SLOW_MS = 300;

let current = "";
let timer = 0;
let recent = [];

export const currentAddress = () => current;

function write(method) {
  clearTimeout(timer);
  timer = 0;
  if (current === location.pathname + location.search) return;
  recent.push(performance.now());
  history[method](null, "", current);
}

// A jump gets a history entry of its own, so that Back undoes it. A step only updates the entry.
export function setAddress(address, isJump = false) {
  if (isJump) write("replaceState");
  current = address;
  recent = recent.filter((time) => time > performance.now() - BURST_MS);
  if (isJump) write("pushState");
  else if (recent.length < BURST && !document.querySelector("#debugger[data-playing]")) write("replaceState");
  else timer ||= setTimeout(() => write("replaceState"), SLOW_MS);
}

export function onHistoryMove(listener) {
  addEventListener("popstate", () => {
    clearTimeout(timer);
    timer = 0;
    current = location.pathname + location.search;
    listener(current);
  });
}
