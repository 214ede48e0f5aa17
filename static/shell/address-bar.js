// Keeps the address bar on the current view. The address.js of web/, export/ or site/ says how it is spelt.

// Browsers ignore or refuse history changes past 200 in 10 seconds, and Safari past 100.
const BURST = navigator.vendor.startsWith("Apple") ? 50 : 150;
const BURST_MS = 10_000;
const SLOW_MS = 300;

// `read` gives the address that the bar holds, and `urlOf` what the bar is to hold for an address.
export function addressBar({ read, urlOf, keepsJumps = true }) {
  let current = read();
  let timer = 0;
  let recent = [];

  function stopTimer() {
    clearTimeout(timer);
    timer = 0;
  }

  function write(method = "replaceState") {
    stopTimer();
    try {
      const url = new URL(urlOf(current), location);
      if (url.href === location.href) return;
      recent.push(performance.now());
      history[method](null, "", url);
    } catch {
      // a sandboxed frame has no address to keep
    }
  }

  // A jump gets a history entry of its own, so that Back undoes it. A step only updates the entry.
  function setAddress(address, isJump = false) {
    const isNewEntry = isJump && keepsJumps;
    if (isNewEntry) write();
    current = address;
    recent = recent.filter((time) => time > performance.now() - BURST_MS);
    if (isNewEntry) write("pushState");
    else if (recent.length < BURST && !document.querySelector("#debugger[data-playing]")) write();
    else timer ||= setTimeout(() => write(), SLOW_MS);
  }

  function onHistoryMove(listener) {
    addEventListener("popstate", () => {
      stopTimer();
      current = read();
      listener(current);
    });
  }

  return { currentAddress: () => current, setAddress, onHistoryMove };
}
