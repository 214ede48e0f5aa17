// The actions that the page has asked for. They go in batches, with one batch in flight at a time.
//
// A transport gets them answered. That is the socket.js of web/, export/ or site/.

import { showStatus, showWait } from "./status.js";

const GOING_ELSEWHERE = ["open", "jump", "goto", "restart"];
const root = document.getElementById("debugger");
let transport = null;
let waiting = [];
let inFlight = null;

// `flush` sends a batch if it can, `accepts` may turn an action away, and `isReady` says if it is connected.
export function useTransport({ flush, accepts = () => true, isReady = () => true }) {
  transport = { flush, accepts, isReady };
}

export const nextAction = () => waiting[0]?.action;
export const isInFlight = () => inFlight !== null;
export const isJumpInFlight = () => Boolean(inFlight?.some((entry) => entry.jump));
export const isBusy = () => isInFlight() || waiting.length > 0 || !transport.isReady();

export function showBusy(isShown) {
  if (isShown) root.setAttribute("aria-busy", "true");
  else root.removeAttribute("aria-busy");
}

// `jump` gives the result a history entry. `replaces` drops waiting actions of the same kind.
// `once` drops this action if the very same one has not been answered yet.
export function send(action, { jump = false, replaces = false, once = false } = {}) {
  if (!transport.accepts(action, jump)) return;
  const isSame = (other) => JSON.stringify(other.action) === JSON.stringify(action);
  if (once && [...(inFlight ?? []), ...waiting].some(isSame)) return;
  if (replaces) dropWaiting((other) => other.do === action.do);
  waiting.push({ action, jump });
  showBusy(true);
  queueMicrotask(transport.flush); // the actions of one click go together, and make one history entry
}

// The way to a far frame can be given up, by a button or by going elsewhere. `say` tells the other end.
export function showProgress({ progress, far }, say) {
  if (!far) return showStatus(`${progress}…`);
  const goesElsewhere = (action) => GOING_ELSEWHERE.includes(action.do);
  function giveUp() {
    dropWaiting((action) => !goesElsewhere(action)); // they were meant for the far frame
    say({ say: "give-up" });
  }
  showWait(`${progress}…`, giveUp);
  if (waiting.some(({ action }) => goesElsewhere(action))) giveUp();
}

export function openFirst(address, more = {}) {
  waiting.unshift({ action: { do: "open", address, ...more } });
}

export function dropWaiting(isDropped = () => true) {
  waiting = waiting.filter(({ action }) => !isDropped(action));
}

export function startBatch(most = Infinity) {
  inFlight = waiting.splice(0, most);
  showBusy(true);
  return inFlight.map((entry) => entry.action);
}

export function endBatch() {
  inFlight = null;
}

export function putBatchBack() {
  waiting.unshift(...(inFlight ?? []));
  endBatch();
}
