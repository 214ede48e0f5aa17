// Paints the trails, and the lines between marks.

import { addCircle } from "./marks.js";

const MOST_DETAILED = 2500; // pieces of trail, or lines, that get dots and arrowheads
const SHORTEST = 2; // pixels
const FAR = 1e6; // pixels. A canvas drops a line that ends much farther out.

// Brings the second end nearer, along the line.
function shortened([x1, y1, x2, y2]) {
  const share = (FAR + Math.abs(x1) + Math.abs(y1)) / Math.max(Math.abs(x2 - x1), Math.abs(y2 - y1));
  return share < 1 ? [x1, y1, x1 + share * (x2 - x1), y1 + share * (y2 - y1)] : [x1, y1, x2, y2];
}

const reversed = ([x1, y1, x2, y2]) => [x2, y2, x1, y1];

// Returns the part of a line that lies near the canvas, in pixels, or null.
function clipped({ toX, toY, width, height }, fromX, fromY, untilX, untilY) {
  const x1 = toX(fromX);
  const y1 = toY(fromY);
  const x2 = toX(untilX);
  const y2 = toY(untilY);
  // NaN fails these too.
  const isNear =
    Math.max(x1, x2) >= 0 && Math.min(x1, x2) <= width && Math.max(y1, y2) >= 0 && Math.min(y1, y2) <= height;
  if (!isNear) return null;
  const line = [x1, y1, x2, y2];
  return Math.abs(x2 - x1) + Math.abs(y2 - y1) < FAR ? line : reversed(shortened(reversed(shortened(line))));
}

function addLine(path, [x1, y1, x2, y2]) {
  path.moveTo(x1, y1);
  path.lineTo(x2, y2);
}

const lengthOf = (line) => Math.sqrt((line[2] - line[0]) ** 2 + (line[3] - line[1]) ** 2);

// Its tip is `short` pixels before the line's end.
function addArrowhead(path, line, short, size) {
  const [x1, y1, x2, y2] = line;
  const [dx, dy] = [(x2 - x1) / lengthOf(line), (y2 - y1) / lengthOf(line)];
  const [x, y] = [x2 - short * dx, y2 - short * dy];
  path.moveTo(x - size * (dx - 0.55 * dy), y - size * (dy + 0.55 * dx));
  path.lineTo(x, y);
  path.lineTo(x - size * (dx + 0.55 * dy), y - size * (dy - 0.55 * dx));
}

// A dot is where a frame started, and a cross is the last of those before the entity lost its mark.
function addDetails(pen, line, isLast, radius) {
  const [x1, y1, x2, y2] = line;
  const arm = 0.55 * radius;
  if (lengthOf(line) > 1.3 * radius) addCircle(pen, x1, y1, 0.18 * radius);
  if (lengthOf(line) > 6 * radius) addArrowhead(pen, line, 0.45 * lengthOf(line), radius);
  if (!isLast) return;
  addLine(pen, [x2 - arm, y2 - arm, x2 + arm, y2 + arm]);
  addLine(pen, [x2 - arm, y2 + arm, x2 + arm, y2 - arm]);
}

// Many trails are hairlines, which a canvas draws several times as fast. Short pieces are joined into one.
function paintFaintTrails(pen, { picture, view, palette }) {
  const { trailX: x, trailY: y, trailStyles: styles } = picture;
  const count = styles.length;
  const starts = Uint32Array.from(styles.keys()); // the point from which each trail's next piece runs
  pen.lineWidth = view.width / pen.canvas.width;
  for (let first = count; first < x.length; first += count) {
    const paths = new Map();
    for (let trail = 0, to = first; trail < count; trail++, to++) {
      const line = clipped(view, x[starts[trail]], y[starts[trail]], x[to], y[to]);
      if (line && lengthOf(line) < SHORTEST) continue;
      starts[trail] = to;
      if (!line) continue;
      if (!paths.has(styles[trail])) paths.set(styles[trail], new Path2D());
      addLine(paths.get(styles[trail]), line);
    }
    pen.globalAlpha = 0.1 + (0.5 * first) / (x.length - count);
    for (const [style, path] of paths)
      Object.assign(pen, { strokeStyle: palette.styles[style] }).stroke(path);
  }
}

function paintTrail(pen, { picture, view, palette, radius }, trail) {
  const { trailX: x, trailY: y, trailStyles: styles, selectedTrail } = picture;
  const [count, frames] = [styles.length, x.length / styles.length - 1];
  const isSelected = trail === selectedTrail;
  const [oldest, newest] = isSelected ? [0.55, 1] : selectedTrail < 0 ? [0.12, 0.85] : [0.06, 0.3];
  pen.strokeStyle = palette.styles[styles[trail]];
  pen.lineWidth = (isSelected ? 0.18 : 0.11) * palette.rem;
  for (let frame = 0, from = trail; frame < frames; frame++, from += count) {
    const line = clipped(view, x[from], y[from], x[from + count], y[from + count]);
    if (!line) continue;
    pen.globalAlpha = oldest + ((newest - oldest) * (frame + 1)) / frames;
    pen.beginPath();
    addLine(pen, line);
    addDetails(pen, line, Number.isNaN(x[from + 2 * count]), Math.max(radius, 4));
    pen.stroke();
  }
}

export function paintTrails(pen, scene) {
  const { trailX, trailStyles, selectedTrail } = scene.picture;
  if (trailX.length > MOST_DETAILED) paintFaintTrails(pen, scene);
  else for (const trail of trailStyles.keys()) if (trail !== selectedTrail) paintTrail(pen, scene, trail);
  if (selectedTrail >= 0) paintTrail(pen, scene, selectedTrail);
  pen.globalAlpha = 1;
}

// The hierarchy is solid, and any other link is dashed and points at its target.
export function paintLines(pen, { picture, view, palette, radius }) {
  const { x, y, lineEnds: ends, links, selected } = picture;
  const isFew = ends.length <= 3 * MOST_DETAILED;
  for (let n = 0; n < ends.length; n += 3) {
    const [hue, from, to] = [links[ends[n]], ends[n + 1], ends[n + 2]];
    const line = clipped(view, x[from], y[from], x[to], y[to]);
    if (!line) continue;
    const [isSelected, isTree] = [from === selected || to === selected, hue === "hue-tree"];
    pen.globalAlpha = !isFew ? 0.3 : isSelected ? 1 : 0.6;
    pen.strokeStyle = palette.hues[hue];
    pen.lineWidth = isFew
      ? (isSelected || isTree ? 0.13 : 0.08) * palette.rem
      : view.width / pen.canvas.width;
    pen.beginPath();
    addLine(pen, line);
    if (isFew && !isTree && lengthOf(line) < FAR / 10)
      pen.setLineDash([0.25 * palette.rem, 0.25 * palette.rem]);
    pen.stroke();
    pen.setLineDash([]);
    if (!isFew || isTree || lengthOf(line) < 4 * radius) continue;
    pen.beginPath();
    addArrowhead(pen, line, 1.5 * radius, Math.max(radius, 4));
    pen.stroke();
  }
  pen.globalAlpha = 1;
}
