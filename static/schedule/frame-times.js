// The plot of frame times. A bar is [its first frame, its slowest frame, the time of that, 1 if that is slow].

import { act } from "../shell/controls.js";

const plot = document.getElementById("frame-times");
const bars = () => JSON.parse(plot.querySelector("svg")?.dataset.bars ?? "[]");

export function markFrame(frame) {
  const line = plot.querySelector(".now");
  const x = String(bars().findLastIndex(([first]) => first <= frame) + 0.5);
  if (line && line.getAttribute("x1") !== x) for (const end of ["x1", "x2"]) line.setAttribute(end, x);
}

// A bar may be narrower than a pointer can aim, so a slow one close by is taken to be meant.
function placeUnder({ target, clientX }) {
  const svg = target.closest("svg");
  if (!svg) return -1;
  const { left, width } = svg.getBoundingClientRect();
  const all = bars();
  const place = Math.min(Math.max(Math.floor(((clientX - left) / width) * all.length), 0), all.length - 1);
  const distance = (other) => (Math.abs(other - place) * width) / all.length;
  const slow = [...all.keys()].filter((other) => all[other][3] && distance(other) <= 5);
  return slow.sort((one, other) => distance(one) - distance(other))[0] ?? place;
}

function point(place) {
  const [, frame, took] = bars()[place] ?? [];
  plot.querySelector("output")?.replaceChildren(took ? `Frame ${frame.toLocaleString("en")}: ${took}` : "");
  plot.querySelector(".pointed")?.setAttribute("x", place);
}

plot.addEventListener("pointermove", (event) => point(placeUnder(event)));
plot.addEventListener("pointerleave", () => point(-1));
plot.addEventListener("click", (event) => {
  const bar = bars()[placeUnder(event)];
  if (bar) act({ do: "slow", frame: bar[1] }, { jump: true });
});
