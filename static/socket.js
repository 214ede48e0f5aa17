// Talks to the server through htmx's websocket extension, with one request in flight at a time.

import { currentAddress, setAddress } from "./address.js";
import { showStatus } from "./status.js";

const MOST_ACTIONS = 100; // the server's limit
const root = document.getElementById("debugger");

let socket = null;
let inFlight = null;
let waiting = [];
let wasLost = false;

const isBlocked = () => inFlight !== null || socket === null;
export const isBusy = () => isBlocked() || waiting.length > 0;

// `jump` gives the result a history entry. `replaces` drops waiting actions of the same kind.
export function send(action, { jump = false, replaces = false } = {}) {
  if (wasLost) return; // keys pressed at a dead page must not all land later
  if (replaces) waiting = waiting.filter((other) => other.action.do !== action.do);
  waiting.push({ action, jump });
  queueMicrotask(flush); // the actions of one click go together, and make one history entry
}

function flush() {
  if (isBlocked() || !waiting.length) return;
  inFlight = waiting.splice(0, MOST_ACTIONS);
  root.setAttribute("aria-busy", "true");
  socket.send(JSON.stringify({ actions: inFlight.map((entry) => entry.action) }));
}

export function connect(onReply) {
  let isFirstReply = true;

  root.addEventListener("htmx:ws:after:connection", (event) => {
    socket = event.detail.connection.socket;
    wasLost = false;
    waiting.unshift({ action: { do: "open", address: currentAddress() }, jump: false });
    flush();
  });

  root.addEventListener("htmx:ws:close", () => {
    socket = inFlight = null;
    waiting = [];
    wasLost = true;
    if (!document.hidden)
      showStatus("The connection to ecstep is lost. Is it still running? Reconnecting…", true);
  });

  root.addEventListener("htmx:ws:after:message:incoming", async (event) => {
    const reply = await event.detail.message.json();
    if (reply.progress) return showStatus(`${reply.progress}…`);
    // A saved file makes the server speak unasked, which answers no request.
    const isJump = !reply.unasked && inFlight?.some((entry) => entry.jump);
    if (!reply.unasked) {
      inFlight = null;
      root.removeAttribute("aria-busy");
    }
    if (reply.address) setAddress(reply.address, isJump);
    showStatus(
      reply.error || reply.notice || (isFirstReply ? root.dataset.notice : ""),
      Boolean(reply.error),
    );
    isFirstReply = false;
    onReply(reply);
    flush();
  });

  htmx.process(root);
  htmx.trigger(root, "ecstep:connect");
}
