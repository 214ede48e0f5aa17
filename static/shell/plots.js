// Draws each [data-plot] with uPlot. The figures come from the server, and stand in a table beneath it.

const drawn = new Map(); // element -> its plot, and the data that it shows
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

// A canvas cannot use CSS variables or light-dark(), so the browser resolves them on a probe.
export function colourOf(element, variable) {
  element.style.color = `var(${variable})`;
  return getComputedStyle(element).color;
}

function powersOfTen(_plot, _axis, min, max) {
  const first = Math.ceil(Math.log10(min));
  const count = Math.floor(Math.log10(max)) - first + 1;
  const stride = Math.ceil(count / 4);
  return Array.from({ length: Math.ceil(count / stride) }, (_, n) => 10 ** (first + n * stride));
}

// It spans two powers of ten at least, so that the axis has labels.
function logRange(min, max) {
  const floor = 10 ** Math.floor(Math.log10(min));
  return [0.7 * floor, 1.5 * Math.max(max, 10 * floor)];
}

export const remSize = () => Number.parseFloat(getComputedStyle(document.documentElement).fontSize);

export function axisStyle(element) {
  return {
    stroke: colourOf(element, "--quiet"),
    font: `${Math.round(0.8 * remSize())}px Inter`, // uPlot scales only a whole number by the pixel ratio
    grid: { stroke: colourOf(element, "--line"), width: 1, filter: (_, splits) => splits },
    ticks: { show: false },
    gap: 3,
    filter: (_, splits) => splits,
    values: (_, splits) => splits.map(compact.format),
  };
}

function draw(element) {
  const { axis, x, series, isLog } = JSON.parse(element.dataset.plot);
  const rem = remSize();
  const style = axisStyle(element);
  const line = ([variant, isDashed]) => {
    const stroke = colourOf(element, `--variant-${variant}`);
    const fill = variant ? colourOf(element, "--panel") : stroke;
    return {
      stroke,
      width: 2,
      dash: isDashed ? [4 * devicePixelRatio, 4 * devicePixelRatio] : [],
      spanGaps: true,
      points: { show: true, size: 6, width: 1.5, fill },
    };
  };
  const options = {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, distr: axis === "frame" ? 1 : 3, range: () => [x[0], Math.max(x.at(-1), x[0] + 1)] },
      y: isLog
        ? { distr: 3, range: (_, min, max) => logRange(min ?? 1, max ?? 10) }
        : { range: (_, __, max) => [0, 1.15 * (max ?? 1)] },
    },
    axes: [
      {
        ...style,
        size: 1.4 * rem,
        splits: () => x.filter((_, n) => (x.length - 1 - n) % Math.ceil(x.length / 5) === 0),
      },
      { ...style, size: 2.7 * rem, space: 1.4 * rem, ...(isLog && { splits: powersOfTen }) },
    ],
    series: [{}, ...series.map(line)],
  };
  return new uPlot(options, [x, ...series.map(([, , values]) => values)], element);
}

export function drawPlots({ afresh = false } = {}) {
  for (const [element, { plot, data }] of drawn) {
    if (!afresh && element.isConnected && element.dataset.plot === data) continue;
    plot.destroy();
    drawn.delete(element);
  }
  for (const element of document.querySelectorAll("[data-plot]")) {
    if (!drawn.has(element)) drawn.set(element, { plot: draw(element), data: element.dataset.plot });
  }
}

export function onThemeChange(redraw) {
  addEventListener("ecstep:theme", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

onThemeChange(() => drawPlots({ afresh: true }));
