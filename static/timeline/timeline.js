// Fits the timeline to its width, giving up as little as it can. timeline.css says what each measure does.

import { isBench } from "../shell/bench.js";
import { isStacked } from "../shell/fit.js";

const MEASURES = ["", "tight", "one-frame", "one-frame tight", "one-frame tight small"];
const SCROLLING = "one-frame tight";
const MOST_NAMES_CUT = 14; // more than these could no longer be told apart
const timeline = document.getElementById("timeline");
let fitted = null;

export function fitTimeline({ afresh = false } = {}) {
  const content = `${timeline.querySelector(".current .segment")?.dataset.first} ${timeline.textContent}`;
  if (content === fitted && !afresh) return;
  fitted = content;
  const isFew = timeline.querySelectorAll(".current .system").length <= MOST_NAMES_CUT;
  // Each measure that is tried lays the page out again, and a long frame would only come back to this one.
  if (!isFew && !afresh && timeline.dataset.fit === SCROLLING) return;
  timeline.dataset.fit = "";
  if (isStacked()) return; // on a phone no measure would be enough, so it scrolls
  for (const measure of MEASURES) {
    timeline.dataset.fit = measure;
    if (timeline.scrollWidth <= timeline.clientWidth) return;
  }
  // In a workbench it can be scrolled, so names stay whole.
  timeline.dataset.fit = isFew && !isBench() ? `${MEASURES.at(-1)} cut` : SCROLLING;
}
