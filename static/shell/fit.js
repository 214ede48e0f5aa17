// Zooms the stage so that its cards fill it without scrolling, where they can.

import { isBench } from "./bench.js";

const BENCH_ZOOM = 0.94;
const ZOOMS = [1.45, 1.35, 1.25, 1.15, 1.08, 1, 0.94, 0.88];
const stages = () => [...document.querySelectorAll(".stage")];

// As on a phone, where the page itself scrolls.
export const isStacked = () => getComputedStyle(document.querySelector("main")).flexDirection === "column";

let layout = null;
let position = 0;

export const isShrunk = () => ZOOMS[position] < 1;

const overflows = () =>
  stages().some((one) => one.scrollHeight > one.clientHeight || one.scrollWidth > one.clientWidth);

const setZoom = (zoom) => document.documentElement.style.setProperty("--zoom", zoom);

// A zoom is tried on the stages alone, since on the root it would restyle the whole page.
function overflowsAt(zoom) {
  const isSet = Number(document.documentElement.style.getPropertyValue("--zoom")) === zoom;
  for (const one of stages()) one.style.setProperty("--unit", isSet ? "" : `${zoom}rem`);
  return overflows();
}

// Within one layout the zoom only ever falls, so that cards stay where the viewer saw them.
// Returns whether they fit.
export function fitStage({ afresh = false } = {}) {
  if (isBench()) {
    setZoom(BENCH_ZOOM);
    return true;
  }
  const { layout: current, large } = document.getElementById("tables")?.dataset ?? {};
  const stackedZoom = document.querySelectorAll("#tables > .card").length > 3 ? ZOOMS.at(-1) : 1;
  // No zoom is worth trying if the smallest overflows.
  const isHopeless = position === ZOOMS.length - 1 && overflows();
  if ((afresh || current !== layout) && !isHopeless) position = isStacked() ? ZOOMS.indexOf(stackedZoom) : 0;
  const isProjected = document.querySelector("[data-present] .tour-step:not(.away)") !== null;
  if (large !== undefined && !isProjected) position = ZOOMS.length - 1; // no zoom would make it fit
  layout = current;
  while (position < ZOOMS.length - 1 && overflowsAt(ZOOMS[position])) position += 1;
  for (const one of stages()) one.style.removeProperty("--unit");
  setZoom(ZOOMS[position]);
  return !overflows();
}
