// The bar between two parts of the workbench, which a pointer or the arrow keys move.
// Split.js and split-grid take no keyboard, and a docking library would outweigh all our scripts in each export.

const KEY_STEP = 0.04;
const LEAST = 0.05;

// `pair` gives the two elements beside it. `move` gets the first one's part of their room, or null for the usual.
export function splitter({ isRow, pair, move, done }) {
  const bar = document.createElement("div");
  Object.assign(bar, { className: "splitter", tabIndex: 0, title: "Drag to resize. Double-click to reset." });
  bar.setAttribute("role", "separator");
  bar.setAttribute("aria-orientation", isRow ? "vertical" : "horizontal");
  bar.setAttribute("aria-valuemin", 100 * LEAST);
  bar.setAttribute("aria-valuemax", 100 - 100 * LEAST);
  const [extent, place] = isRow ? ["width", "clientX"] : ["height", "clientY"];
  const sizes = () => pair().map((part) => part.getBoundingClientRect()[extent]);

  // Neither part gets less than its style allows.
  function moveTo(size, room) {
    const [first, second] = pair().map((part) =>
      Math.max(Number.parseFloat(getComputedStyle(part)[`min-${extent}`]), LEAST * room),
    );
    if (first + second < room) move(Math.min(Math.max(size, first), room - second) / room);
  }

  bar.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    down.preventDefault(); // the arrow keys go on stepping
    const [first, second] = sizes();
    bar.setPointerCapture(down.pointerId);
    bar.onpointermove = (event) => moveTo(first + event[place] - down[place], first + second);
  });
  bar.addEventListener("lostpointercapture", () => {
    bar.onpointermove = null;
    done();
  });
  bar.addEventListener("dblclick", () => {
    move(null);
    done();
  });
  bar.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -KEY_STEP, ArrowUp: -KEY_STEP, ArrowRight: KEY_STEP, ArrowDown: KEY_STEP };
    const change = { ...by, Home: -1, End: 1 }[event.key];
    if (event.altKey || !(change || event.key === "Enter")) return;
    event.preventDefault();
    event.stopPropagation();
    const [first, second] = sizes();
    if (change) moveTo(first + change * (first + second), first + second);
    else move(null);
    done();
  });
  return bar;
}
