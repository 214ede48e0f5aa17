// The colours and sizes of the world view. server/views/world/colouring.py numbers the styles.

import { remSize } from "../shell/plots.js";

const [HUES, SHAPES] = [8, 3];
export const PLAIN = HUES * SHAPES;
const [FIRST_SHADE, SHADES] = [32, 32];

export const shapeOf = (style) => (style < PLAIN ? style % SHAPES : 0);

// A canvas cannot use CSS variables or light-dark(), so the browser resolves them on a probe.
export function readPalette() {
  const probe = document.body.appendChild(document.createElement("i"));
  const resolve = (variable, className = "") => {
    Object.assign(probe, { className }).style.color = `var(${variable})`;
    return getComputedStyle(probe).color;
  };
  const names = [...Array(HUES).keys(), "tree", "none"].map((name) => `hue-${name}`);
  const hues = Object.fromEntries(names.map((name) => [name, resolve("--hue", name)]));
  const plain = ["panel", "line", "strong-line", "text", "quiet", "accent"];
  const colours = Object.fromEntries(plain.map((name) => [name, resolve(`--${name}`)]));
  const stops = ["low", "middle", "high"].map((name) => channelsOf(resolve(`--world-${name}`)));
  probe.remove();
  const styles = Array.from({ length: FIRST_SHADE + SHADES }, (_, style) => {
    if (style < FIRST_SHADE) return style < PLAIN ? hues[`hue-${style % HUES}`] : colours.quiet;
    const along = (2 * (style - FIRST_SHADE)) / (SHADES - 1);
    const stop = Math.min(Math.floor(along), 1);
    return `rgb(${stops[stop].map((low, n) => Math.round(low + (stops[stop + 1][n] - low) * (along - stop)))})`;
  });
  return { ...colours, hues, styles, channels: styles.map(channelsOf), rem: remSize() };
}

const channelsOf = (colour) => colour.match(/\d+/g).slice(0, 3).map(Number);
