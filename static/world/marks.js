// Paints the marks: as shapes where there are few in view, and otherwise as pixels.

import { PLAIN, shapeOf } from "./palette.js";

const MOST_SHAPES = 2500;
const MOST_OUTLINED = 300;
const CHILD_SIZE = 0.68;
const DIMMED = 0.4;

export function marksInView({ x, y }, { outer: [left, bottom, right, top] }) {
  const found = new Uint32Array(x.length);
  let count = 0;
  for (let mark = 0; mark < x.length; mark++) {
    if (x[mark] >= left && x[mark] <= right && y[mark] >= bottom && y[mark] <= top) found[count++] = mark;
  }
  return found.subarray(0, count);
}

// The more marks share the canvas, the smaller they are.
export function radiusFor(count, { width, height }, rem) {
  return Math.min(Math.max(0.57 * ((width * height) / count) ** 0.25, 1.5), 0.4 * rem);
}

// Children are drawn smaller, since they often sit on their parents.
export function childrenOf({ lineEnds, links }) {
  const children = new Set();
  for (let n = 0; n < lineEnds.length; n += 3)
    if (links[lineEnds[n]] === "hue-tree") children.add(lineEnds[n + 1]);
  return children;
}

export function addCircle(path, x, y, radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

function addShape(path, shape, x, y, radius) {
  if (shape === 0) return addCircle(path, x, y, radius);
  if (shape === 1) return path.rect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
  const reach = 1.25 * radius;
  path.moveTo(x, y - reach);
  path.lineTo(x + reach, y);
  path.lineTo(x, y + reach);
  path.lineTo(x - reach, y);
  path.closePath();
}

function paintShapes(pen, { picture, view, palette, inView, radius, children }) {
  const isFew = inView.length <= MOST_OUTLINED;
  const hasActive = picture.active.length > 0;
  pen.lineJoin = "round";
  // The rows of the current callback come last, so that they lie on top.
  for (const isActive of [0, 1]) {
    for (const mark of inView) {
      if (Number(picture.isActive(mark)) !== isActive) continue;
      const [x, y, style] = [view.toX(picture.x[mark]), view.toY(picture.y[mark]), picture.styles[mark]];
      const size = children.has(mark) ? CHILD_SIZE * radius : radius;
      pen.fillStyle = palette.styles[style];
      if (isActive && isFew) {
        pen.beginPath();
        addCircle(pen, x, y, size + radius);
        pen.globalAlpha = 0.25;
        pen.fill();
      }
      pen.globalAlpha = hasActive && !isActive ? (isFew ? 0.7 : DIMMED) : 1;
      pen.beginPath();
      addShape(pen, shapeOf(style), x, y, style === PLAIN ? 0.8 * size : size);
      if (isFew || style === PLAIN) {
        pen.strokeStyle = style === PLAIN ? palette.quiet : palette.panel;
        pen.lineWidth = style === PLAIN ? 1.3 : 2;
        pen.stroke();
      }
      if (style !== PLAIN) pen.fill();
    }
  }
  pen.globalAlpha = 1;
}

const layer = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
let image = new ImageData(1, 1);

function clearImage(width, height) {
  if (image.width === width && image.height === height) return image.data.fill(0);
  image = new ImageData(width, height);
  Object.assign(layer.canvas, { width, height });
}

// A pixel takes the colour of its last mark, and is the more opaque the more marks it has.
function addPixels({ picture, view, palette, inView }, size, isActive, ink, darkest) {
  const { width, height } = image;
  const pixels = new Uint32Array(image.data.buffer); // red is the low byte, and opacity the high one
  const colours = Uint32Array.from(
    palette.channels,
    ([red, green, blue]) => red | (green << 8) | (blue << 16),
  );
  const { x, y, styles, active } = picture;
  const [left, top] = [view.fromX(0), view.fromY(0)];
  const [scaleX, scaleY] = [
    width / (view.fromX(view.width) - left),
    height / (view.fromY(view.height) - top),
  ];
  const [centring, flagged] = [0.5 - size / 2, 8 * active.length];
  for (let n = 0; n < inView.length; n++) {
    const mark = inView[n];
    if ((mark < flagged ? (active[mark >> 3] >> (mark & 7)) & 1 : 0) !== isActive) continue;
    const column = Math.min(Math.max(((x[mark] - left) * scaleX + centring) | 0, 0), width - size);
    const row = Math.min(Math.max(((y[mark] - top) * scaleY + centring) | 0, 0), height - size);
    const colour = colours[styles[mark]];
    for (let down = 0; down < size; down++) {
      for (let at = (row + down) * width + column, end = at + size; at < end; at++) {
        pixels[at] = colour | (Math.min((pixels[at] >>> 24) + ink, darkest) << 24);
      }
    }
  }
}

function paintPixels(pen, scene) {
  const { picture, view, inView, radius } = scene;
  const isDense = inView.length > (view.width * view.height) / 8;
  const size = Math.max(1, Math.round((pen.canvas.width / view.width) * (isDense ? 1 : 1.4 * radius)));
  clearImage(pen.canvas.width, pen.canvas.height);
  if (picture.active.length) addPixels(scene, size, 0, 40, Math.round(255 * DIMMED));
  addPixels(scene, size, picture.active.length ? 1 : 0, 140, 255);
  layer.putImageData(image, 0, 0);
  pen.drawImage(layer.canvas, 0, 0, view.width, view.height);
}

export function paintMarks(pen, scene) {
  (scene.inView.length > MOST_SHAPES ? paintPixels : paintShapes)(pen, scene);
}
