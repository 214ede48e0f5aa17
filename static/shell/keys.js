// The keyboard, and clickers. Those send PageDown and PageUp, F5 and Escape, and a full stop or B.

import { toggleSchedule } from "../schedule/schedule.js";
import { focusFrameField } from "../timeline/strip.js";
import { isBusy } from "./actions.js";
import { act, closePicker, flip, restart, showKeys, step, tour } from "./controls.js";
import { togglePlaying } from "./player.js";
import {
  blank,
  hasPresented,
  isPresenting,
  panelAt,
  resize,
  setPresenting,
  togglePanel,
  unblank,
  zoomPanel,
} from "./present.js";
import { stopWaiting } from "./status.js";

function click(forward, event) {
  if (!event.repeat || !document.querySelector(".tour-step")) act({ do: "click", forward });
}

const STEPS = {
  arrowright: () => step("event", true),
  pagedown: (event) => click(true, event),
  arrowleft: () => step("event", false),
  pageup: (event) => click(false, event),
  s: (event) => step("system", !event.shiftKey),
  y: (event) => step("sync", !event.shiftKey),
  b: (event) => act({ do: "continue", forward: !event.shiftKey }),
  f: (event) => step("frame", !event.shiftKey),
  o: () => document.getElementById("game-step")?.click(),
};
const OTHERS = {
  r: () => document.getElementById("game-toggle")?.click(),
  " ": togglePlaying,
  home: restart,
  c: () => flip("commands"),
  h: () => flip("hierarchy"),
  w: () => document.querySelector("#causes-switch button")?.click(),
  t: () => tour("toggle"),
  n: (event) => act({ do: "lesson", forward: !event.shiftKey }, { jump: true }),
  p: () => setPresenting(!isPresenting()),
  q: () => document.getElementById("share")?.click(),
  a: () => document.getElementById("ask-again")?.click(),
  d: toggleSchedule,
  g: focusFrameField,
  l: (event) => document.getElementById(event.shiftKey ? "next-change" : "last-change")?.click(),
  "/": () => document.querySelector("[type=search]")?.select(),
  "?": showKeys,
};
const PRESENTING = {
  escape: () => setPresenting(false),
  f5: () => tour("here"),
  ".": blank,
  b: blank,
  "+": () => resize(1),
  "=": () => resize(1),
  "-": () => resize(-1),
};

function presentingHandler(key, event) {
  // F5 reloads, as ever, until this tab has presented. Then it is the clicker's way back in.
  if (!isPresenting()) return key === "f5" && hasPresented() ? () => setPresenting(true) : undefined;
  const panel = panelAt(Number(/^Digit(\d)$/.exec(event.code)?.[1]) - 1);
  return PRESENTING[key] ?? (panel && (() => (event.shiftKey ? zoomPanel : togglePanel)(panel)));
}

function belongsToElement(key, target) {
  if (target.matches("input, #tool select")) return !key.startsWith("page");
  return key === " " && target.matches("button, summary, select");
}

function onKey(event) {
  const key = event.key?.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || key === "shift") return;
  if (key === "escape" && stopWaiting()) return;
  if (key === "escape") closePicker();
  const dialog = document.querySelector("dialog[open]");
  if (dialog) {
    const closesOnly = ["pagedown", "pageup", "q", "?"].includes(key);
    if (!closesOnly && !["t", "f5", ".", "p", "n"].includes(key)) return;
    dialog.close();
    if (closesOnly) return event.preventDefault();
  }
  if (!event.repeat && unblank()) return event.preventDefault();
  const handler = presentingHandler(key, event) ?? STEPS[key] ?? OTHERS[key];
  if (!handler || belongsToElement(key, event.target)) return;
  event.preventDefault();
  // Every press counts, but a held key only repeats as fast as the page follows.
  if (!event.repeat || (handler === STEPS[key] && !isBusy())) handler(event);
}

export function listenToKeys() {
  document.addEventListener("keydown", onKey);
}
