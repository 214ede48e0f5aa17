// Which part of the world the canvas shows. An area is [left, bottom, right, top], in the world's units.

const EASE_MS = 350;
const HEADROOM = 0.2; // of its size, on each side where the picture has to grow
const SHRINKS_AT = 12; // times the size that the entities need
const [SMALLEST, LARGEST] = [1e-11, 1e152]; // sizes: the first is a share of the distance from 0
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

const sizeOf = ([left, bottom, right, top]) => [right - left, top - bottom];
const holds = (outer, inner) => inner.every((edge, n) => (n < 2 ? edge >= outer[n] : edge <= outer[n]));

// One point, or a straight row of them, gets some room around it.
function withSize(area, hasOneScale) {
  const sizes = sizeOf(area);
  const padding = sizes.map((size, axis) => {
    const least = Math.max(SMALLEST * Math.abs(area[axis]), 1 / LARGEST);
    if (size > least) return 0;
    return Math.max(least, hasOneScale && sizes[1 - axis] ? sizes[1 - axis] / 100 : 1);
  });
  return area.map((edge, n) => edge + (n < 2 ? -padding[n] : padding[n - 2]));
}

// Maps the world to the canvas, so that all of an area is in view.
export function projection(area, { width, height, margin, hasOneScale, isYDown }) {
  const [across, up] = sizeOf(withSize(area, hasOneScale));
  const room = (length) => Math.max(length - 2 * margin, 1);
  let [scaleX, scaleY] = [room(width) / across, room(height) / up];
  if (hasOneScale) scaleX = scaleY = Math.min(scaleX, scaleY);
  const [middleX, middleY] = [(area[0] + area[2]) / 2, (area[1] + area[3]) / 2];
  const downward = isYDown ? scaleY : -scaleY;
  const around = (w, h) => {
    const [halfX, halfY] = [w / 2 / scaleX, h / 2 / scaleY];
    return [middleX - halfX, middleY - halfY, middleX + halfX, middleY + halfY];
  };
  return {
    width,
    height,
    toX: (x) => width / 2 + (x - middleX) * scaleX,
    toY: (y) => height / 2 + (y - middleY) * downward,
    fromX: (x) => middleX + (x - width / 2) / scaleX,
    fromY: (y) => middleY + (y - height / 2) / downward,
    inner: around(room(width), room(height)),
    outer: around(width, height),
  };
}

export class Camera {
  chosen = null; // by panning and zooming
  #home = null;
  #from = null;
  #movedAt = 0;

  // The area stays as it is until the entities leave it, and then grows with room to spare.
  keepInView(needed, frame) {
    if (!needed) return;
    if (!this.#home) return this.fit(needed);
    const [home, wanted] = [this.#home, withSize(needed, frame.hasOneScale)];
    const isSmall = sizeOf(home).map((size, axis) => size > SHRINKS_AT * sizeOf(wanted)[axis]);
    if (isSmall.every(Boolean)) return this.#moveHome(wanted);
    const { inner } = projection(home, frame);
    if (holds(home, needed) || holds(inner, needed)) return;
    const both = home.map((edge, n) => (n < 2 ? Math.min : Math.max)(edge, needed[n]));
    const spare = sizeOf(both).map((size) => HEADROOM * size);
    const grown = (edge, n) =>
      n < 2 ? edge - spare[n] * (edge < inner[n]) : edge + spare[n - 2] * (edge > inner[n]);
    this.#moveHome(both.map(grown));
  }

  fit(needed) {
    this.#moveHome(needed);
  }

  #moveHome(area) {
    if (String(area) === String(this.#home)) return;
    [this.#from, this.#movedAt, this.#home] = [this.#home && this.#homeNow(), performance.now(), area];
  }

  get isMoving() {
    return this.#from !== null && !reducedMotion.matches && performance.now() < this.#movedAt + EASE_MS;
  }

  #homeNow() {
    if (!this.isMoving) return this.#home;
    const done = 1 - (1 - (performance.now() - this.#movedAt) / EASE_MS) ** 3;
    return this.#home.map((edge, n) => this.#from[n] + (edge - this.#from[n]) * done);
  }

  project(frame) {
    return projection(this.chosen ?? this.#homeNow() ?? [0, 0, 0, 0], frame);
  }

  // The point of the world that was at the pixel `from` comes to the pixel `to`, `zoom` times as large.
  move(frame, from, to, zoom = 1) {
    const { inner, fromX, fromY } = this.project(frame);
    const [held, under] = [from, to].map(([x, y]) => [fromX(x), fromY(y)]);
    const area = inner.map((edge, n) => held[n % 2] + (edge - under[n % 2]) / zoom);
    const isUsable = (size, axis) =>
      size > 2 * SMALLEST * Math.abs(area[axis]) && size > 1 / LARGEST && size < LARGEST;
    if (sizeOf(area).every(isUsable)) this.chosen = area;
  }

  // With as few digits as a thousandth of its size allows.
  get chosenText() {
    if (!this.chosen) return "";
    const sizes = sizeOf(this.chosen);
    const digits = (edge, n) => Math.ceil(Math.log10(Math.abs(edge) / sizes[n % 2] + 1)) + 3;
    return this.chosen.map((edge, n) => Number(edge.toPrecision(digits(edge, n)))).join(",");
  }
}
