// Fits the timeline to its width, giving up as little as it can. timeline.css says what each measure does.

import { isStacked } from "./fit.js";

const MEASURES = ["", "tight", "one-frame", "one-frame tight", "one-frame tight cut"];
const timeline = document.getElementById("timeline");
let fitted = null;

export function fitTimeline({ afresh = false } = {}) {
  const content = `${timeline.querySelector(".current .segment")?.dataset.first} ${timeline.textContent}`;
  if (content === fitted && !afresh) return;
  fitted = content;
  // On a phone no measure would be enough, so the timeline scrolls.
  for (const measure of isStacked() ? [""] : MEASURES) {
    timeline.dataset.fit = measure;
    if (timeline.scrollWidth <= timeline.clientWidth) return;
  }
}
