// Fits the panels to the screen. While presenting, what matters least gives way until the rest is whole.

import { fitStage } from "./fit.js";
import { isAtStop, isPresenting, isRinged, needsCode, spare } from "./present.js";

const overflows = (selector) =>
  [...document.querySelectorAll(selector)].some((one) => one.scrollHeight > one.clientHeight + 1);
const isColumnFull = () =>
  isAtStop() && overflows(needsCode() ? "#queue .commands, [data-excerpt] .source" : "#queue .commands");

// In the order in which they give way, each with whether that would help. present.css hides the details.
const SPARES = {
  code: (isStageFull) => (isStageFull || isColumnFull()) && !needsCode(),
  "empty-rows": (isStageFull) => isStageFull && isAtStop(),
  "empty-tables": (isStageFull) => isStageFull && isAtStop(),
  lists: (isStageFull) => isStageFull && isAtStop(),
  world: (isStageFull) => isStageFull && isAtStop() && !isRinged("world"),
  footers: (isStageFull) => isStageFull && isAtStop(),
  queue: (isStageFull) => (isStageFull || isColumnFull()) && isAtStop() && (needsCode() || isStageFull),
  tables: (isStageFull) => isStageFull && ["world", "code", "queue"].some(isRinged),
};

export function fitPanels({ afresh = false } = {}) {
  let fits = fitStage({ afresh });
  if (!isPresenting()) return;
  for (const [name, wouldHelp] of Object.entries(SPARES)) {
    if (wouldHelp(!fits) && spare(name)) fits = fitStage({ afresh: true });
  }
}
