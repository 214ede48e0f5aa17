// Scrolls each panel just enough to keep the action in view.

import { isStacked } from "./fit.js";

function shift(start, end, from, to, margin) {
  const slack = Math.max(0, Math.min(margin, (to - from - (end - start)) / 2));
  if (start < from + slack) return start - from - slack;
  return end > to - slack ? Math.min(end - to + slack, start - from) : 0;
}

function reveal(panel, target, margin) {
  if (!target) return;
  const outer = panel.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  panel.scrollTop += shift(inner.top, inner.bottom, outer.top, outer.bottom, margin);
  panel.scrollLeft += shift(inner.left, inner.right, outer.left, outer.right, margin);
}

const FOLLOWED = [
  [".source", ["[aria-current]"], 60],
  ["#timeline", ["[aria-current]"], 80],
  [
    ".stage",
    [".failure:not(.unstable)", ".found", ".card.opened", ".card.old", ".cursor", ".focus", ".subject"],
    16,
  ],
  [".commands", [".new", ".applying", ".waiting"], 30],
  ["#tool", ["[aria-current]"], 30],
  [".entries", ["[aria-current]"], 10],
];

let lastPlace = "";

// On a phone the page scrolls too: to what a tour points at, or to the action if the tables are in view.
function revealOnPage() {
  const { stop, look } = document.querySelector(".beat")?.dataset ?? {};
  const place = `${stop} ${document.querySelector("[data-step]")?.dataset.step}`;
  const isNew = lastPlace && place !== lastPlace;
  lastPlace = place;
  if (!isNew || !isStacked()) return;
  const floor = document.querySelector("#debugger > footer").getBoundingClientRect().top;
  const stage = document.getElementById("stage");
  const { top, bottom } = stage.getBoundingClientRect();
  const isWatched = look === "tables" || (top < floor && bottom > floor / 2);
  const action = isWatched && stage.querySelector(".cursor, .subject, .focus, .visited");
  const sight = look !== "tables" && document.querySelector(`main #${look}`);
  const box = (sight || action || (look === "tables" && stage) || null)?.getBoundingClientRect();
  if (box) scrollBy(0, shift(box.top, box.bottom, 0, floor, 16));
}

export function followAction() {
  for (const [selector, targets, margin] of FOLLOWED) {
    for (const panel of document.querySelectorAll(selector)) {
      reveal(panel, targets.map((target) => panel.querySelector(target)).find(Boolean), margin);
    }
  }
  revealOnPage();
}
