// Scrolls each panel just enough to keep the action in view.

function reveal(panel, target, margin) {
  if (!target) return;
  const outer = panel.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  const shift = (start, end, from, to) => {
    const slack = Math.max(0, Math.min(margin, (to - from - (end - start)) / 2));
    if (start < from + slack) return start - from - slack;
    return end > to - slack ? Math.min(end - to + slack, start - from) : 0;
  };
  panel.scrollTop += shift(inner.top, inner.bottom, outer.top, outer.bottom);
  panel.scrollLeft += shift(inner.left, inner.right, outer.left, outer.right);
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

let lastStop = "";

// On a phone the page scrolls too, to what a tour points at.
function revealSight() {
  const { stop, look } = document.querySelector(".beat")?.dataset ?? {};
  const id = { tables: "stage", counts: "figures" }[look] ?? look;
  if (id && stop !== lastStop) document.getElementById(id)?.scrollIntoView({ block: "nearest" });
  lastStop = stop;
}

export function followAction() {
  for (const [selector, targets, margin] of FOLLOWED) {
    for (const panel of document.querySelectorAll(selector)) {
      reveal(panel, targets.map((target) => panel.querySelector(target)).find(Boolean), margin);
    }
  }
  revealSight();
}
