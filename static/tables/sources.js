// Draws a line from each field that the running callback shares to the row that holds it.

const layer = document.getElementById("source-lines");
const BEND = 26;

// The element's box, unless its panel has scrolled it out of view.
function visibleBox(element) {
  const box = element?.getBoundingClientRect();
  const panel = element?.closest(".stage, #pins").getBoundingClientRect();
  const middle = box && (box.top + box.bottom) / 2;
  if (!box?.width || middle < panel.top || middle > panel.bottom) return null;
  return { left: Math.max(box.left, panel.left), right: Math.min(box.right, panel.right), middle };
}

// It joins the edges that face each other. Between cards that stand above each other, it bends out to the right.
function curve(from, to) {
  const [leaves, arrives] = to.right < from.left ? [-1, 1] : to.left > from.right ? [1, -1] : [1, 1];
  const start = leaves < 0 ? from.left : from.right;
  const end = arrives < 0 ? to.left : to.right;
  const outside = Math.max(start, end) + BEND;
  const [first, second] =
    leaves === arrives ? [outside, outside] : [start + leaves * BEND, end + arrives * BEND];
  const head = `m${arrives * 6} -4L${end} ${to.middle}l${arrives * 6} 4`;
  return `M${start} ${from.middle}C${first} ${from.middle} ${second} ${to.middle} ${end} ${to.middle}${head}`;
}

export function drawSourceLines() {
  const curves = [...document.querySelectorAll("[data-shares]")].map((line) => {
    const row = line.closest(".middle").querySelector(`[data-source~="${line.dataset.shares}"]`);
    const [from, to] = [line, row].map(visibleBox);
    return from && to ? curve(from, to) : "";
  });
  const path = curves.join("");
  if (path !== (layer.firstElementChild.getAttribute("d") ?? ""))
    layer.firstElementChild.setAttribute("d", path);
}

document.addEventListener("scroll", drawSourceLines, { capture: true, passive: true });
