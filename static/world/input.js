// Turns the pointer, fingers and keys on the world view's canvas into moves of its camera, and into choices.

const DRAG_PIXELS = 4;
const KEY_PIXELS = 40;
const KEY_ZOOM = 1.4;
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": KEY_ZOOM, "=": KEY_ZOOM, "-": 1 / KEY_ZOOM };

const isCanvas = (element) => element.id === "world-canvas";

function pixelOf({ target, clientX, clientY }) {
  const { left, top } = target.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// The middle of one or two pointers, and how far apart they are.
function grip(pointers) {
  const [a, b = a] = pointers.values();
  return [[(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], distance(a, b) || 1];
}

// `world` has move(from, to, zoom), hover(pixel), pick(pixel, reach), pickNext(by) and fit().
export function listenToCanvas(holder, world) {
  const pointers = new Map();
  let isDragged = false;
  const on = (type, listener, options) =>
    holder.addEventListener(type, (event) => isCanvas(event.target) && listener(event), options);

  on("pointerdown", (event) => {
    if (event.button !== 0) return;
    isDragged = pointers.size > 0;
    pointers.set(event.pointerId, pixelOf(event));
    event.target.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event) => {
    const [last, pixel] = [pointers.get(event.pointerId), pixelOf(event)];
    if (!last) return world.hover(pixel);
    if (!isDragged && distance(last, pixel) < DRAG_PIXELS * (event.pointerType === "touch" ? 2 : 1)) return;
    isDragged = true;
    const [from, spreadBefore] = grip(pointers);
    const [to, spread] = grip(pointers.set(event.pointerId, pixel));
    world.move(from, to, spread / spreadBefore);
  });
  on("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !isDragged)
      world.pick(pixelOf(event), event.pointerType === "touch");
  });
  on("pointercancel", (event) => pointers.delete(event.pointerId));
  on("pointerout", () => world.hover(null));
  on("dblclick", () => world.fit());
  on(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 20 : 1) * (event.ctrlKey ? 5 : 1); // a touchpad's pinch sets ctrlKey
      world.move(pixelOf(event), pixelOf(event), Math.exp(-Math.min(Math.max(pixels, -300), 300) / 500));
    },
    { passive: false },
  );
  // The arrows alone go on stepping.
  on("keydown", (event) => {
    const { key, target } = event;
    if (event.metaKey || event.ctrlKey !== event.altKey) return; // AltGr sets both
    const middle = [target.clientWidth / 2, target.clientHeight / 2];
    if (event.shiftKey && PANS[key])
      world.move(
        middle,
        middle.map((at, axis) => at + KEY_PIXELS * PANS[key][axis]),
      );
    else if (ZOOMS[key]) world.move(middle, middle, ZOOMS[key]);
    else if (key === "0") world.fit();
    else if (key === "[" || key === "]") world.pickNext(key === "]" ? 1 : -1);
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
}
