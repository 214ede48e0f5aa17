// Paints the whole picture, from the grid at the back to the names at the front.

import { asText, fullName } from "./data.js";
import { addCircle, childrenOf, paintMarks, radiusFor } from "./marks.js";
import { paintLines, paintTrails } from "./paths.js";

const MOST_NAMED = 60;
const MOST_RINGED = 500;
const FADING = 0.75;
const NAMESAKES_APART = 7; // rem
const TYPE_SIZE = 0.8; // rem

// Round numbers about `apart` from each other.
function ticks(low, high, apart) {
  const power = 10 ** Math.floor(Math.log10(apart));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= apart);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

function tickText(value) {
  const rounded = Number(value.toPrecision(13));
  return Math.abs(rounded) < 1e7 ? String(rounded) : rounded.toExponential().replace("+", "");
}

function paintGrid(pen, { view, palette }) {
  const { width, height, outer } = view;
  const { rem } = palette;
  const xs = ticks(outer[0], outer[2], (3.5 * rem * (outer[2] - outer[0])) / width);
  const ys = ticks(outer[1], outer[3], (3.5 * rem * (outer[3] - outer[1])) / height);
  const rule = (value, ...box) => {
    pen.globalAlpha = value ? 0.45 : 1;
    pen.fillRect(...box);
  };
  pen.fillStyle = palette.line;
  for (const x of xs) rule(x, Math.round(view.toX(x) - 0.5), 0, 1, height);
  for (const y of ys) rule(y, 0, Math.round(view.toY(y) - 0.5), width, 1);
  pen.globalAlpha = 1;
  pen.fillStyle = palette.quiet;
  let free = 1.5 * rem;
  for (const x of xs.filter((one) => view.toX(one) < width - rem)) {
    if (view.toX(x) < free) continue;
    pen.fillText(tickText(x), view.toX(x) + 3, height - 0.55 * rem);
    free = view.toX(x) + pen.measureText(tickText(x)).width + 0.5 * rem;
  }
  for (const y of ys.filter((one) => view.toY(one) > rem && view.toY(one) < height - 0.7 * rem)) {
    pen.fillText(tickText(y), 4, view.toY(y) - 0.5 * rem);
  }
}

// While a query has matches in the picture, all else fades, and each of a few gets a ring.
function paintMatches(pen, scene) {
  const { picture, view, palette, inView, radius } = scene;
  if (!picture.matched.length) return;
  const lit = inView.filter(picture.isLit);
  Object.assign(pen, { globalCompositeOperation: "destination-out", globalAlpha: FADING, fillStyle: "#000" });
  pen.fillRect(0, 0, view.width, view.height);
  Object.assign(pen, { globalCompositeOperation: "destination-over", globalAlpha: 1 });
  paintGrid(pen, scene);
  pen.globalCompositeOperation = "source-over";
  paintMarks(pen, { ...scene, inView: lit, picture: { ...picture, active: [], isActive: () => 0 } });
  if (lit.length > MOST_RINGED) return;
  pen.beginPath();
  for (const mark of lit) addCircle(pen, ...pointOf(scene, mark), radius + 2);
  Object.assign(pen, { strokeStyle: palette.accent, lineWidth: 1.2 }).stroke();
}

const pointOf = ({ picture, view }, mark) => [view.toX(picture.x[mark]), view.toY(picture.y[mark])];

// The selected entity has a ring, and the one that the step is about has four corners.
function paintEmphasis(pen, scene) {
  const { picture, palette, hovered } = scene;
  const reach = Math.max(scene.radius, 3) + 0.35 * palette.rem;
  const outline = (mark, colour, width, trace) => {
    if (mark < 0) return;
    pen.beginPath();
    trace(...pointOf(scene, mark));
    for (const [strokeStyle, lineWidth] of [
      [palette.panel, width + 2],
      [colour, width],
    ]) {
      Object.assign(pen, { strokeStyle, lineWidth }).stroke();
    }
  };
  const ring = (x, y) => addCircle(pen, x, y, reach);
  outline(hovered, palette.quiet, 1.2, ring);
  outline(picture.selected, palette.accent, 0.18 * palette.rem, ring);
  outline(picture.current, palette.text, 0.12 * palette.rem, (x, y) => {
    const half = reach + 2;
    for (const [dx, dy] of [
      [half, half],
      [half, -half],
      [-half, half],
      [-half, -half],
    ]) {
      pen.moveTo(x + dx, y + dy / 2);
      pen.lineTo(x + dx, y + dy);
      pen.lineTo(x + dx / 2, y + dy);
    }
  });
}

const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

// A name goes beside its mark where it covers no other name or mark, and no namesake nearby has it already.
// An emphasised one is always written.
function paintNames(pen, scene) {
  const { picture, view, palette, inView, radius, children, hovered } = scene;
  const isFew = inView.length <= MOST_NAMED;
  const emphasised = [hovered, picture.selected, picture.current].filter(
    (mark) => mark >= 0 && inView.includes(mark),
  );
  const others = isFew ? [...inView].filter((mark) => picture.names[mark] && picture.isLit(mark)) : [];
  others.sort((a, b) => children.has(a) - children.has(b));
  const square = ([x, y]) => [x - radius, y - radius, x + radius, y + radius];
  const taken = isFew ? [...inView].map((mark) => square(pointOf(scene, mark))) : [];
  const height = TYPE_SIZE * palette.rem;
  const named = [];
  for (const mark of new Set([...emphasised, ...others])) {
    const isEmphasised = emphasised.includes(mark);
    const place = `${fullName(picture, mark)}  (${asText(picture.x, mark)}, ${asText(picture.y, mark)})`;
    const text =
      mark === hovered ? place : mark === picture.selected ? fullName(picture, mark) : picture.nameOf(mark);
    pen.font = `${isEmphasised ? 650 : 500} ${height}px Inter`;
    const { width } = pen.measureText(text);
    const [x, y] = pointOf(scene, mark);
    const isNamesake = (one) =>
      one.name === picture.names[mark] && Math.hypot(one.x - x, one.y - y) < NAMESAKES_APART * palette.rem;
    if (!isEmphasised && named.some(isNamesake)) continue;
    const gap = radius + (isEmphasised ? 0.7 : 0.3) * palette.rem;
    const corners = [
      [x + gap, y - height / 2],
      [x - gap - width, y - height / 2],
      [x - width / 2, y + gap],
      [x - width / 2, y - gap - height],
    ];
    const boxes = corners.map(([left, top]) => [left, top, left + width, top + height]);
    const inside = boxes.filter(
      (box) => box[0] > 0 && box[1] > 0 && box[2] < view.width && box[3] < view.height,
    );
    const free = inside.find((one) => !taken.some((other) => overlap(one, other)));
    const box = free ?? (isEmphasised && (inside[0] ?? boxes[0]));
    if (!box) continue;
    named.push({ name: picture.names[mark], x, y });
    taken.push([box[0] - 3, box[1] - 1, box[2] + 3, box[3] + 1]);
    const colour = isEmphasised || !children.has(mark) ? palette.text : palette.quiet;
    Object.assign(pen, { strokeStyle: palette.panel, lineWidth: 3.5, fillStyle: colour });
    pen.strokeText(text, box[0], box[1] + height / 2);
    pen.fillText(text, box[0], box[1] + height / 2);
  }
}

export function paint(canvas, { picture, view, palette, inView, hovered }) {
  const [width, height] = [view.width, view.height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(width / view.width, 0, 0, height / view.height, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  Object.assign(pen, {
    font: `${TYPE_SIZE * palette.rem}px Inter`,
    textBaseline: "middle",
    lineJoin: "round",
  });
  // Children mostly sit on their parents, so they take less of the room.
  const children = childrenOf(picture);
  const childrenInView = children.size && inView.filter((mark) => children.has(mark)).length;
  const radius = radiusFor(inView.length - 0.9 * childrenInView, view, palette.rem);
  const scene = { picture, view, palette, hovered, inView, radius, children };
  const layers = [paintGrid, paintTrails, paintLines, paintMarks, paintMatches, paintEmphasis, paintNames];
  for (const layer of layers) layer(pen, scene);
}
