// Paints the marks: as shapes where there are few in view, and otherwise as pixels.

import { PLAIN, shapeOf } from "./world-palette.js";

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
  return Math.min(Math.max(0.2 * Math.sqrt((width * height) / count), 1.5), 0.4 * rem);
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

const layer = document.createElement("canvas");

// A pixel has the colour of its last mark, and is the more opaque the more marks it has.
function paintPixels(pen, { picture, view, palette, inView, radius }) {
  const { width, height } = pen.canvas;
  const ratio = width / view.width;
  const crowding = inView.length / (view.width * view.height);
  const size = Math.max(1, Math.round(ratio * (crowding > 0.25 ? 1 : 1.4 * radius)));
  const image = new ImageData(width, height);
  const { data } = image;
  const { x, y, styles, isActive } = picture;
  const hasActive = picture.active.length > 0;
  for (const isOnTop of hasActive ? [false, true] : [true]) {
    const [ink, darkest] = isOnTop ? [140, 255] : [40, 255 * DIMMED];
    for (let n = 0; n < inView.length; n++) {
      const mark = inView[n];
      if (hasActive && Boolean(isActive(mark)) !== isOnTop) continue;
      const colour = palette.channels[styles[mark]];
      const left = Math.min(Math.max(Math.round(ratio * view.toX(x[mark]) - size / 2), 0), width - size);
      const top = Math.min(Math.max(Math.round(ratio * view.toY(y[mark]) - size / 2), 0), height - size);
      for (let row = top; row < top + size; row++) {
        for (let at = 4 * (row * width + left), end = at + 4 * size; at < end; at += 4) {
          data[at] = colour[0];
          data[at + 1] = colour[1];
          data[at + 2] = colour[2];
          data[at + 3] = Math.min(data[at + 3] + ink, darkest);
        }
      }
    }
  }
  Object.assign(layer, { width, height }).getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(layer, 0, 0, view.width, view.height);
}

export function paintMarks(pen, scene) {
  (scene.inView.length > MOST_SHAPES ? paintPixels : paintShapes)(pen, scene);
}
