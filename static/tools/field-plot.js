// The History tab's plot of one field over time. Its x axis counts frames, and a click goes to that frame.

import { act } from "../shell/controls.js";
import { axisStyle, colourOf, onThemeChange, remSize } from "../shell/plots.js";

const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 6 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
let shown = null; // the element, its plot, and what that was last drawn from

const frameAt = (plot, left) => Math.min(Math.floor(plot.posToVal(left, "x")), plot.scales.x.max - 1);

function markNow(plot, element) {
  const { ctx, bbox } = plot;
  const x = plot.valToPos(Number(element.dataset.now), "x", true);
  if (x < bbox.left || x > bbox.left + bbox.width) return;
  ctx.save();
  ctx.fillStyle = colourOf(element, "--text");
  ctx.fillRect(x - devicePixelRatio / 2, bbox.top, devicePixelRatio, bbox.height);
  ctx.restore();
}

// An enum's values have names. Any other field has none.
const namesIn = (element) => JSON.parse(element.dataset.names ?? "null");

function describe(plot, element) {
  if (!(plot.cursor.left >= 0)) return;
  const [times, values] = plot.data;
  const time = plot.posToVal(plot.cursor.left, "x");
  const value = time > times.at(-1) ? null : values[times.findLastIndex((one) => one <= time)];
  const isKnown = value !== null && value !== undefined;
  const text = isKnown ? `: ${namesIn(element)?.[value] ?? precise.format(value)}` : "";
  plot.over.dataset.readout = `frame ${precise.format(frameAt(plot, plot.cursor.left))}${text}`;
}

function valueAxis(names, rem) {
  if (!names) return { size: 3.2 * rem, space: 1.2 * rem, values: (_, splits) => splits.map(short.format) };
  const longest = Math.max(...Object.values(names).map((name) => name.length));
  return {
    size: Math.min(1.2 + 0.5 * longest, 9) * rem,
    splits: () => Object.keys(names).map(Number),
    values: (_, splits) => splits.map((value) => names[value]),
  };
}

function create(element) {
  const style = axisStyle(element);
  const rem = remSize();
  const options = {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [6, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    scales: { x: { time: false, range: (_, min) => [Math.floor(min), Number(element.dataset.end)] } },
    axes: [
      { ...style, size: 1.4 * rem, incrs: WHOLE_STEPS, values: (_, splits) => splits.map(short.format) },
      { ...style, ...valueAxis(namesIn(element), rem) },
    ],
    series: [
      {},
      {
        stroke: colourOf(element, "--accent"),
        width: 2,
        paths: uPlot.paths.stepped({ align: 1 }),
        points: { show: false },
      },
    ],
    hooks: { draw: [(plot) => markNow(plot, element)], setCursor: [(plot) => describe(plot, element)] },
  };
  const plot = new uPlot(options, [[], []], element);
  plot.over.addEventListener("click", ({ clientX }) => {
    const frame = frameAt(plot, clientX - plot.over.getBoundingClientRect().left);
    act({ do: "jump", frame: Math.max(frame, 0) }, { jump: true });
  });
  return plot;
}

export function drawFieldPlot({ afresh = false } = {}) {
  const element = document.querySelector("[data-field-plot]");
  if (shown && (afresh || shown.element !== element || shown.names !== element.dataset.names)) {
    shown.plot.destroy();
    shown = null;
  }
  if (!element?.clientWidth) return;
  shown ??= { element, names: element.dataset.names, plot: create(element) };
  const { fieldPlot, until, now, end } = element.dataset;
  const version = [fieldPlot, until, now, end].join();
  if (shown.version === version) return;
  shown.version = version;
  const [times, values] = JSON.parse(fieldPlot);
  shown.plot.setData([
    [...times, Math.max(Number(until), times.at(-1))],
    [...values, values.at(-1)],
  ]);
}

onThemeChange(() => drawFieldPlot({ afresh: true }));
