// Fits the panels to the screen. While presenting, what matters least gives way until the rest is whole.

import { fitStage, isShrunk } from "./fit.js";
import { isAtStop, isPresenting, isRinged, needsCode, setSpared } from "./present.js";

let fits = true;

const overflows = (selector) =>
  [...document.querySelectorAll(selector)].some((one) => one.scrollHeight > one.clientHeight + 1);
const isStageFull = () => isAtStop() && !fits;
const isStageTight = () => isAtStop() && (!fits || isShrunk());
const isColumnFull = () => isAtStop() && overflows("#queue .commands, [data-excerpt] .source");

// In the order in which they give way, each with whether it should. stage.css hides the details.
const SPARES = {
  code: () => (!fits || isColumnFull()) && !needsCode(),
  "empty-rows": isStageTight,
  "empty-tables": isStageTight,
  lists: isStageFull,
  world: () => isStageFull() && !isRinged("world"),
  footers: isStageFull,
  queue: () => isStageFull() || (isColumnFull() && needsCode()),
  tables: () => isStageFull() && ["world", "code", "queue"].some(isRinged),
};

function refit(name, isSpared) {
  const isChanged = setSpared(name, isSpared);
  if (isChanged) fits = fitStage({ afresh: true });
  return isChanged;
}

export function fitPanels({ afresh = false } = {}) {
  fits = fitStage({ afresh });
  if (!isPresenting()) return;
  const spared = Object.keys(SPARES).filter((name) => SPARES[name]() && refit(name, true));
  // A panel that went later may have left room for these.
  for (const name of ["footers", "lists"].filter((one) => spared.includes(one))) {
    refit(name, false);
    refit(name, !fits);
  }
}
