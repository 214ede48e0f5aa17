// The world view. The server says what is where; this keeps the camera, and paints when either changes.

import { send } from "../shell/actions.js";
import { selectEntity } from "../shell/controls.js";
import { isPlayingFrames, setPlaying, showPlaying, toggleFrames } from "../shell/player.js";
import { onThemeChange } from "../shell/plots.js";
import { Camera } from "./camera.js";
import { areaOf, readPicture } from "./data.js";
import { listenToCanvas } from "./input.js";
import { fillList } from "./list.js";
import { marksInView } from "./marks.js";
import { paint } from "./paint.js";
import { readPalette } from "./palette.js";

const SHARE_MS = 250; // after the last move of the camera
const [POINTER_REACH, FINGER_REACH] = [12, 24];
const root = document.getElementById("debugger");
const holder = document.getElementById("world");
const resizes = new ResizeObserver(() => {
  palette = null; // the type may have another size too
  repaint();
});

let view = null;
let canvas = null;
let picture = null;
let palette = null;
let camera = new Camera();
let axes = "";
let inView = [];
let pointer = null;
let pending = 0;
let sheet = ""; // "list" or "menu", if one is open
let sharedArea = ""; // as the address has it
let sentAreas = [];
let shareTimer = 0;
let ownSelection = ""; // in an export, which has no server to keep it

const isExport = () => !view.querySelector("#world-menu");
export const showsPlay = () => "playing" in root.dataset;

function frame() {
  palette ??= readPalette();
  const { clientWidth: width, clientHeight: height } = canvas;
  const margin = Math.min(1.7 * palette.rem, height / 6);
  return { width, height, margin, hasOneScale: "oneScale" in view.dataset, isYDown: "yDown" in view.dataset };
}

// The marks near a pixel, the nearest first.
function marksAt([x, y], reach) {
  const { toX, toY } = camera.project(frame());
  const away = (mark) => (toX(picture.x[mark]) - x) ** 2 + (toY(picture.y[mark]) - y) ** 2;
  return inView.filter((mark) => away(mark) <= reach ** 2).sort((a, b) => away(a) - away(b));
}

function paintNow() {
  cancelAnimationFrame(pending);
  pending = 0;
  if (!canvas?.clientWidth || !canvas.clientHeight) return;
  const now = frame();
  camera.keepInView(areaOf(view.dataset.needed), now);
  const projected = camera.project(now);
  inView = marksInView(picture, projected);
  const hovered = (pointer && marksAt(pointer, POINTER_REACH)[0]) ?? -1;
  paint(canvas, { picture, view: projected, palette, inView, hovered });
  canvas.classList.toggle("pointing", hovered >= 0);
  const outside = camera.isMoving ? 0 : picture.x.length - inView.length;
  view.querySelector("#world-outside").textContent = outside
    ? `${outside.toLocaleString("en")} out of view`
    : "";
  if (sheet === "list") fillList(view.querySelector("#world-list"), picture, inView, view.dataset);
  if (camera.isMoving) repaint();
}

// A choice needs to know which marks are in view now.
function catchUp() {
  if (pending) paintNow();
}

function repaint() {
  if (!pending) pending = requestAnimationFrame(paintNow);
}

// The area goes into the address, and so to followers. A guest who pans goes on following.
function shareArea() {
  clearTimeout(shareTimer);
  if (!view || isExport() || "guest" in root.dataset) return;
  if (isPlayingFrames()) return shareSoon();
  if (camera.chosenText === (sentAreas.at(-1) ?? sharedArea)) return;
  sentAreas.push(camera.chosenText);
  send({ do: "set", name: "world-area", value: camera.chosenText });
}

function shareSoon() {
  clearTimeout(shareTimer);
  shareTimer = setTimeout(shareArea, SHARE_MS);
}

function select(number) {
  if (!isExport()) return selectEntity(number);
  ownSelection = number === ownSelection ? "" : number;
  picture = null;
  drawWorld();
}

const gestures = {
  move(from, to, zoom) {
    camera.move(frame(), from, to, zoom);
    repaint();
    shareSoon();
  },
  fit() {
    camera.chosen = null;
    camera.fit(areaOf(view.dataset.needed));
    repaint();
    shareArea();
  },
  hover(pixel) {
    pointer = pixel;
    repaint();
  },
  // Where the nearest is selected already, the next is taken, so that marks on one spot can all be reached.
  pick(pixel, isFinger) {
    catchUp();
    const near = marksAt(pixel, isFinger ? FINGER_REACH : POINTER_REACH);
    const { x, y, selected } = picture;
    const piled = near.filter((mark) => x[mark] === x[near[0]] && y[mark] === y[near[0]]);
    if (piled.length) select(picture.numberOf(piled[(piled.indexOf(selected) + 1) % piled.length]));
  },
  pickNext(by) {
    catchUp();
    const at = inView.indexOf(picture.selected);
    if (inView.length) select(picture.numberOf(inView.at((at < 0 && by < 0 ? by : at + by) % inView.length)));
  },
};

function followAddress() {
  const { area, axes: shownAxes } = view.dataset;
  if (shownAxes !== axes) [axes, camera, sharedArea, sentAreas] = [shownAxes, new Camera(), "", []];
  if (area === sharedArea) return;
  sharedArea = area;
  // The viewer may have moved on since an area of their own was sent.
  if (sentAreas.includes(area)) sentAreas = sentAreas.slice(sentAreas.indexOf(area) + 1);
  else [camera.chosen, sentAreas] = [areaOf(area), []];
}

function showButtons() {
  holder.dataset.sheet = sheet;
  for (const name of ["list", "menu"]) {
    view.querySelector(`[data-world=${name}]`)?.setAttribute("aria-expanded", String(sheet === name));
  }
  view.querySelector("[data-world=large]").setAttribute("aria-pressed", String("worldLarge" in root.dataset));
}

export function drawWorld() {
  view = holder.querySelector("[data-world-view]");
  root.toggleAttribute("data-playing", view?.hasAttribute("data-playing") ?? false);
  root.toggleAttribute("data-has-world", view !== null);
  const shown = view?.querySelector("canvas") ?? null;
  if (shown !== canvas) {
    resizes.disconnect();
    [canvas, picture] = [shown, null];
    if (!view) return root.removeAttribute("data-world-large");
    resizes.observe(canvas);
    showButtons();
    showPlaying();
  }
  if (!view) return;
  const read = readPicture(view);
  if (read.version === picture?.version && !ownSelection) return;
  picture = read;
  if (ownSelection)
    picture.selected = picture.x.findIndex((_, mark) => picture.numberOf(mark) === ownSelection);
  followAddress();
  repaint();
}

function onClick({ target }) {
  const button = target.closest("button");
  const name = button?.dataset.world;
  if (name === "menu") setPlaying(false); // the menu is not sent while frames play
  if (button?.id === "play-frames") toggleFrames();
  else if (button?.closest("#world-list")) select(button.value);
  else if (name === "fit") gestures.fit();
  else if (name === "large") {
    root.toggleAttribute("data-world-large");
    dispatchEvent(new Event("resize"));
  } else if (name) sheet = sheet === name ? "" : name;
  else if (target === canvas) sheet = "";
  if (!view) return;
  showButtons();
  repaint();
}

listenToCanvas(holder, gestures);
holder.addEventListener("click", onClick);
holder.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !sheet) return;
  view.querySelector(`[data-world=${sheet}]`).focus();
  sheet = "";
  showButtons();
  event.stopPropagation();
});
// An area means nothing in other fields.
holder.addEventListener("change", ({ target }) => {
  if (["world-x", "world-y"].includes(target.name)) send({ do: "set", name: "world-area", value: "" });
});
onThemeChange(() => {
  palette = null;
  repaint();
});
