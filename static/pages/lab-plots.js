// Draws each [data-sweep] on log axes: medians as lines with markers, and quartiles as bands.

import { axisStyle, colourOf, onThemeChange, remSize } from "../shell/plots.js";

const TIME_UNITS = ["ns", "µs", "ms", "s"];
let drawn = [];

function duration(microseconds) {
  const power = Math.round(Math.log10(microseconds)) + 3;
  const unit = Math.max(0, Math.min(Math.floor(power / 3), TIME_UNITS.length - 1));
  return `${10 ** (power - 3 * unit)} ${TIME_UNITS[unit]}`;
}

function decades(values) {
  const first = Math.floor(Math.log10(Math.min(...values)));
  const last = Math.max(first + 1, Math.ceil(Math.log10(Math.max(...values))));
  return Array.from({ length: last - first + 1 }, (_, n) => Number(`1e${first + n}`));
}

// A line takes its look from its key in the table beneath.
function lookOf(key) {
  const dashes = key.querySelector("line").getAttribute("stroke-dasharray")?.split(" ") ?? [];
  return {
    colour: colourOf(key, "--hue"),
    dash: dashes.map((length) => length * devicePixelRatio),
    marker: new Path2D(key.querySelector("path").getAttribute("d")),
  };
}

function markers({ colour, marker }) {
  return (plot, series) => {
    const { ctx } = plot;
    const scale = (devicePixelRatio * remSize()) / 14;
    plot.data[series].forEach((value, n) => {
      if (value === null) return;
      ctx.save();
      ctx.translate(plot.valToPos(plot.data[0][n], "x", true), plot.valToPos(value, "y", true));
      ctx.scale(scale, scale);
      ctx.fillStyle = colour;
      ctx.fill(marker);
      ctx.restore();
    });
  };
}

function draw(element) {
  const { unit, shares, lines } = JSON.parse(element.dataset.sweep);
  const looks = lines.map(({ look }) => lookOf(element.parentElement.querySelector(`.look-${look}`)));
  // Three series a line: lower quartile, median, upper quartile. A log axis has no place for 0.
  const data = lines.flatMap(({ points }) => [0, 1, 2].map((n) => points.map((point) => point[n] || null)));
  const splits = decades(data.flat().filter(Boolean));
  const edge = { width: 0, points: { show: false } };
  const [rem, style] = [remSize(), axisStyle(element)];
  const options = {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [10, 6, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, distr: 3, range: () => [shares[0] / 1.25, shares.at(-1) * 1.35] },
      y: { distr: 3, range: () => [splits[0] / 1.2, splits.at(-1) * 1.2] },
    },
    axes: [
      {
        ...style,
        size: 1.5 * rem,
        splits: () => shares,
        values: () =>
          shares.map((share) => `${share * 100}${share === 0.5 && element.clientWidth < 420 ? "" : "%"}`),
      },
      {
        ...style,
        size: 3.6 * rem,
        splits: () => splits,
        ...(unit === "time" && { values: () => splits.map(duration) }),
      },
    ],
    series: [
      {},
      ...looks.flatMap((look) => [
        { ...edge },
        { stroke: look.colour, width: 2, dash: look.dash, points: { show: markers(look) } },
        { ...edge },
      ]),
    ],
    bands: looks.map(({ colour }, n) => ({
      series: [3 * n + 3, 3 * n + 1],
      fill: `color-mix(in srgb, ${colour} 22%, transparent)`,
    })),
  };
  return new uPlot(options, [shares, ...data], element);
}

export function drawSweeps() {
  for (const plot of drawn) plot.destroy();
  drawn = [...document.querySelectorAll("[data-sweep]")].map(draw);
}

document.fonts.ready.then(drawSweeps);
addEventListener("resize", drawSweeps);
onThemeChange(drawSweeps);
