// Paints the trails, and the lines between marks.

import { addCircle } from "./world-marks.js";

const MOST_DETAILED = 1200; // pieces of trail, or lines, that get dots and arrowheads
const FAR = 1e6; // pixels. A canvas drops a line that ends much farther out.

// Returns the part of a line that lies near the canvas, or null.
function clipped(view, x1, y1, x2, y2) {
  const line = [view.toX(x1), view.toY(y1), view.toX(x2), view.toY(y2)];
  const [a, b, c, d] = line;
  const isAway =
    Math.max(a, c) < 0 || Math.min(a, c) > view.width || Math.max(b, d) < 0 || Math.min(b, d) > view.height;
  if (isAway || Number.isNaN(a + b + c + d)) return null;
  for (const [end, other] of [
    [0, 2],
    [2, 0],
  ]) {
    const [dx, dy] = [line[end] - line[other], line[end + 1] - line[other + 1]];
    const share =
      (FAR + Math.abs(line[other]) + Math.abs(line[other + 1])) / Math.max(Math.abs(dx), Math.abs(dy));
    if (share < 1) [line[end], line[end + 1]] = [line[other] + share * dx, line[other + 1] + share * dy];
  }
  return line;
}

function addLine(path, [x1, y1, x2, y2]) {
  path.moveTo(x1, y1);
  path.lineTo(x2, y2);
}

const lengthOf = ([x1, y1, x2, y2]) => Math.hypot(x2 - x1, y2 - y1);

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

export function paintTrails(pen, { picture, view, palette, radius }) {
  const { trailX: x, trailY: y, trailStyles: styles, selectedTrail } = picture;
  const [count, frames] = [styles.length, x.length / styles.length - 1];
  const isFew = x.length <= MOST_DETAILED;
  const hairline = view.width / pen.canvas.width; // a canvas draws these several times as fast
  for (let frame = 0; frame < frames; frame++) {
    const freshness = (frame + 1) / frames;
    for (let trail = 0; trail < count; trail++) {
      const [from, to] = [frame * count + trail, (frame + 1) * count + trail];
      const line = clipped(view, x[from], y[from], x[to], y[to]);
      if (!line) continue;
      const isSelected = trail === selectedTrail;
      const strength = isSelected ? 1 : !isFew ? 0.45 : selectedTrail < 0 ? 0.85 : 0.4;
      pen.globalAlpha = strength * (isSelected ? 0.5 + 0.5 * freshness : 0.15 + 0.85 * freshness);
      pen.strokeStyle = palette.styles[styles[trail]];
      pen.lineWidth = isSelected ? 0.18 * palette.rem : isFew ? 0.11 * palette.rem : hairline;
      pen.beginPath();
      addLine(pen, line);
      if (isFew || isSelected) addDetails(pen, line, Number.isNaN(x[to + count]), Math.max(radius, 4));
      pen.stroke();
    }
  }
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
