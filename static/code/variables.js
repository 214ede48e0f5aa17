// On the stage, code, variables and an open tool do not fit one column of a low screen, so the variables move right.

import { isBench } from "../shell/bench.js";
import { isStacked } from "../shell/fit.js";

const ROOMY = 62; // rem of the window's height, from which the three fit
const NEEDS_RIGHT_COLUMN = "[data-present], [data-world-large], [data-plots], #other-stage";
const panel = document.getElementById("locals");
const isLow = () =>
  innerHeight < ROOMY * Number.parseFloat(getComputedStyle(document.documentElement).fontSize);

export function placeVariables() {
  if (isBench()) return;
  const isAside =
    document.querySelector(".tool-body") &&
    !document.querySelector(NEEDS_RIGHT_COLUMN) &&
    !isStacked() &&
    isLow();
  if (Boolean(isAside) === panel.parentElement.matches(".right")) return;
  if (isAside) document.querySelector(".side.right").prepend(panel);
  else document.querySelector(".panel.notes").before(panel);
}
