// Presenting: full screen, large type, and only the panels that matter or that the lecturer picks.

import { markExcerpt } from "../code/excerpt.js";
import { onViewerExit, setFullScreen } from "./fullscreen.js";
import { recall, remember } from "./stored.js";

const html = document.documentElement;
const has = (selector) => document.querySelector(selector) !== null;
const marks = () => document.getElementById("debugger").dataset;
const isAsking = () => marks().tour === "question";
export const isAtStop = () => isAsking() || marks().tour === "note";
export const isRinged = (name) => marks().sight === name;
export const needsCode = () => isRinged("code") || "excerpt" in marks();
const hasWorld = () => has("[data-world-view]");
// At a stop where every table is folded, the picture says more than their list.
const isOnlyPicture = () => isAtStop() && hasWorld() && !has("#tables .card") && !isRinged("tables");
const showsPlots = () => Boolean(marks().plots) && (!isAtStop() || isRinged("plots"));
// A question about a loop needs its code more than the lines that will answer it.
const isCrowded = () =>
  has("#other-stage") ||
  (isAtStop() && has("[data-large]")) ||
  hasWorld() ||
  showsPlots() ||
  (has("#memory") && !isAsking());

// In the order of their keys, each with whether it matters now.
const PANELS = {
  code: () => needsCode() || (!isCrowded() && !has(".report-only, #tool-order")),
  tables: () => !isRinged("plots") && !isOnlyPicture(),
  queue: () =>
    !isCrowded() && !has("#tool-order") && (isAtStop() ? has("#queue .command") : Boolean(marks().queues)),
  steps: () => false,
  notes: () => has(".report-only, #tool-order"),
  timeline: () => true,
  counts: () => true,
  plots: showsPlots,
  world: () => isOnlyPicture() || (!needsCode() && !showsPlots()),
};
const ZOOMED_SIZE = 1.35;
const POINTER_MS = 2500;
const STORED = "ecstep-present";

const state = {
  isOn: false,
  wasOn: false,
  chosen: {},
  zoomed: "",
  size: 0,
  ...recall("sessionStorage", STORED),
};
let rearrange = () => {};
let pointerTimer = 0;
let lastStop;
let lastPlace = "";
const spared = new Set();

export const isPresenting = () => state.isOn;
export const hasPresented = () => state.wasOn;

const exists = (name) => (name === "world" ? hasWorld() : name !== "plots" || Boolean(marks().plots));

function isShown(name) {
  if (state.zoomed) return name === state.zoomed;
  return exists(name) && (state.chosen[name] ?? (isRinged(name) || (PANELS[name]() && !spared.has(name))));
}

// A zoom ends when its panel goes, or when the tour comes to a stop that points at another.
function reviewZoom() {
  const { stop, look } = document.querySelector(".tour-step")?.dataset ?? {};
  const pointsAway = stop !== lastStop && look && (look === "memory" ? "tables" : look) !== state.zoomed;
  lastStop = stop;
  if (pointsAway || !exists(state.zoomed)) state.zoomed = "";
}

export function setData(element, name, value) {
  if (!value) delete element.dataset[name];
  else if (element.dataset[name] !== value) element.dataset[name] = value;
}

// Returns whether it is another stop, or another layout of the tables, than at the last call.
function reviewPlace() {
  const stop = isAtStop() && document.querySelector(".tour-step").dataset.stop;
  const place = `${document.title} ${stop} ${document.getElementById("tables")?.dataset.layout}`;
  const isNew = place !== lastPlace;
  lastPlace = place;
  if (isNew) spared.clear();
  return isNew;
}

// Returns whether the layout has changed.
export function layOut() {
  reviewZoom();
  markExcerpt();
  const isNewPlace = reviewPlace();
  const shown = state.isOn ? Object.keys(PANELS).filter(isShown) : [];
  const isChanged = (state.isOn && isNewPlace) || shown.join(" ") !== (html.dataset.shown ?? "");
  html.toggleAttribute("data-present", state.isOn);
  setData(html, "shown", shown.join(" "));
  setData(html, "spared", [...spared].join(" "));
  setData(html, "zoom", state.isOn && state.zoomed);
  html.style.setProperty("--size", 1.08 ** state.size * (state.zoomed ? ZOOMED_SIZE : 1));
  // At this size there is room for one column beside the tables.
  const column = document.querySelector(state.isOn ? ".side.left" : ".side.right");
  for (const panel of document.querySelectorAll(".side > :is(#queue, #log)")) {
    if (panel.parentElement !== column) column.append(panel);
  }
  for (const button of document.querySelectorAll("#lectern [aria-pressed]")) {
    const { show, zoom } = button.dataset;
    button.toggleAttribute("hidden", !exists(show ?? zoom));
    button.setAttribute("aria-pressed", String(show ? shown.includes(show) : zoom === state.zoomed));
  }
  return isChanged;
}

// Leaves out a panel or a detail, until the next stop or until the tables are laid out anew.
// Returns whether that is a change.
export function setSpared(name, isSpared) {
  if (state.zoomed || spared.has(name) === isSpared) return false;
  if (isSpared) spared.add(name);
  else spared.delete(name);
  layOut();
  return true;
}

function update(changes) {
  spared.clear();
  Object.assign(state, changes);
  remember("sessionStorage", STORED, state);
  rearrange();
}

function showControls(isWanted) {
  clearTimeout(pointerTimer);
  html.toggleAttribute("data-pointing", isWanted);
  if (isWanted) pointerTimer = setTimeout(() => showControls(has(".console:hover")), POINTER_MS);
}

// A mouse has to reach the very edge, so that it can click a word in the note on its way.
const asksForControls = ({ clientY, pointerType, target }) =>
  clientY > (pointerType === "mouse" ? 0.97 : 0.78) * innerHeight || Boolean(target.closest?.(".console"));

export function setPresenting(isOn) {
  if (isOn === state.isOn) return;
  unblank();
  update({ isOn, wasOn: true, zoomed: "" });
  setFullScreen(isOn);
}

export function togglePanel(name) {
  if (state.zoomed) update({ zoomed: "" });
  else update({ chosen: { ...state.chosen, [name]: !isShown(name) } });
}

export const panelAt = (position) => Object.keys(PANELS)[position];
export const zoomPanel = (name) => update({ zoomed: state.zoomed === name ? "" : name });
export const resize = (by) => update({ size: Math.min(Math.max(state.size + by, -4), 6) });
export const blank = () => html.toggleAttribute("data-blank", true);

// Returns whether the screen was blank.
export function unblank() {
  const wasBlank = html.hasAttribute("data-blank");
  html.removeAttribute("data-blank");
  return wasBlank;
}

function onClick({ target }) {
  unblank();
  const button = target.closest("button");
  if (!button) return;
  const { show, zoom, size } = button.dataset;
  if (button.matches("#present, #stop-presenting")) {
    setPresenting(!state.isOn);
    showControls(state.isOn);
  } else if (show) togglePanel(show);
  else if (zoom) zoomPanel(zoom);
  else if (size) resize(Number(size));
}

export function listenToPresenting(onLayout) {
  rearrange = onLayout;
  addEventListener("resize", () => spared.clear());
  document.addEventListener("click", onClick);
  for (const type of ["pointermove", "pointerup"]) {
    addEventListener(type, (event) => state.isOn && showControls(asksForControls(event)));
  }
  onViewerExit(() => setPresenting(false));
}
