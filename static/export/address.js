// In an export, the view stands after the # of the address, so that a link or a slide can open at a step.

export const currentAddress = () => location.hash.slice(1);

const SETTLE_MS = 150; // browsers ration changes to the history
let timer = 0;

export function setAddress(address) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    try {
      history.replaceState(null, "", `#${address}`);
    } catch {
      // a sandboxed frame has no address to keep
    }
  }, SETTLE_MS);
}

export function onHistoryMove(listener) {
  // The timer may have put the old view back into the address before this event arrives.
  addEventListener("hashchange", ({ newURL }) => listener(new URL(newURL).hash.slice(1)));
}
