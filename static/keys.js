// The keyboard, and clickers, which send PageDown and PageUp.

import { act, flip, restart, showKeys, step } from "./controls.js";
import { togglePlaying } from "./player.js";
import { isBusy } from "./socket.js";

const STEPS = {
  arrowright: () => step("event", true),
  pagedown: () => step("event", true),
  arrowleft: () => step("event", false),
  pageup: () => step("event", false),
  s: (event) => step("system", !event.shiftKey),
  y: (event) => step("sync", !event.shiftKey),
  b: (event) => act({ do: "continue", forward: !event.shiftKey }),
  f: (event) => step("frame", !event.shiftKey),
};
const OTHERS = {
  " ": togglePlaying,
  home: restart,
  c: () => flip("commands"),
  h: () => flip("hierarchy"),
  "/": () => document.querySelector("[type=search]").select(),
  "?": showKeys,
};

function belongsToElement(key, target) {
  if (target.closest("dialog")) return true;
  if (target.matches("input, #tool select")) return !key.startsWith("page");
  return key === " " && target.matches("button, summary, select");
}

export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (key === "escape") document.querySelector(".picker").open = false;
    const handler = STEPS[key] ?? OTHERS[key];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey || belongsToElement(key, event.target))
      return;
    event.preventDefault();
    // Every press counts, but a held key only repeats as fast as the page follows.
    if (!event.repeat || (key in STEPS && !isBusy())) handler(event);
  });
}
