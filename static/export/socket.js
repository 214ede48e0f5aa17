// Stands in for the socket in an export: the answers come from data that the file holds.

import { htmlOf } from "../shell/prerendered.js";
import { showStatus } from "../shell/status.js";
import { listenToVotes } from "../shell/votes.js";
import { currentAddress, setAddress } from "./address.js";
import { readerOf } from "./reader.js";
import { fragmentsAt } from "./views.js";

const root = document.getElementById("debugger");
const shown = {};
const waiting = [];
let reader = null;
let views = null;
let isSwapping = false;
let tellReply = () => {};

export const isBusy = () => !reader || isSwapping || waiting.length > 0;

export function send(action) {
  waiting.push(action);
  root.setAttribute("aria-busy", "true");
  queueMicrotask(flush);
}

async function flush() {
  if (!reader || isSwapping || !waiting.length) return;
  isSwapping = true;
  const notice = waiting.splice(0).map(reader.perform).findLast(Boolean);
  const changed = Object.entries(fragmentsAt(views, reader.place())).filter(
    ([name, fragment]) => shown[name] !== fragment,
  );
  const partials = changed.map(
    ([name, fragment]) =>
      `<hx-partial hx-target="#${name}" hx-swap="innerMorph">${htmlOf(views, fragment)}</hx-partial>`,
  );
  Object.assign(shown, Object.fromEntries(changed));
  await htmx.swap({
    sourceElement: root,
    target: root,
    swap: "innerHTML swapEmpty:false",
    text: partials.join(""),
  });
  showStatus(notice ?? "");
  setAddress(reader.address());
  tellReply({ ended: reader.isAtEnd() });
  isSwapping = false;
  if (waiting.length) flush();
  else root.removeAttribute("aria-busy");
}

export async function connect(onReply) {
  const bytes = Uint8Array.from(atob(document.getElementById("export-data").textContent), (one) =>
    one.charCodeAt(0),
  );
  const data = await new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
  views = data.views;
  reader = readerOf(data.transitions, views, data.opening);
  tellReply = onReply;
  listenToVotes({ send });
  waiting.unshift({ do: "open", address: currentAddress() });
  flush();
}
