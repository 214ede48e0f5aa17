// Buttons, fields and the timeline.

import { send } from "./actions.js";
import { setPlaying } from "./player.js";

export function act(action, options) {
  setPlaying(false);
  send(action, options);
}

export const step = (unit, forward) => act({ do: "step", unit, forward });
export const restart = () => act({ do: "restart" }, { jump: true });
export const tour = (move) => act({ do: "tour", move }, { jump: true });
export const showKeys = () => document.getElementById("keys").showModal();

function change(name, value) {
  act({ do: "set", name, value }, { jump: true });
  if (name === "compare" && value) change("show-tool", "compare");
}

// A field that was typed in ignores the value that the server sends, until its form is reset.
function releaseEditedEntity() {
  const form = document.getElementById("editor");
  if (!form) return;
  const typed = [...new FormData(form)].filter(([name]) => name !== "entity");
  form.reset();
  for (const [name, value] of typed) form.elements[name].value = value;
}

const inspect = (target) =>
  selectEntity(
    target.closest("[data-inspect]").dataset.inspect,
    target.closest("[data-field]")?.dataset.field,
  );

// `number` is such as "#12". With a field, such as "Position.x", the history of that field opens.
export function selectEntity(number, field = "") {
  releaseEditedEntity();
  change("inspect-entity", number);
  change("inspect-field", field);
  // Why and What if take the entity into their own field, and Origin the field too.
  if (document.querySelector("#tool-why, #tool-what-if, #tool-origin")) return;
  if (field) change("show-tool", "history");
  else if (!document.querySelector("#tool-tree, #tool-history")) change("show-tool", "entity");
}

function askOrigin(what) {
  change("origin-of", what);
  change("show-tool", "origin");
}

function askWhy(system) {
  change("why-system", system);
  change("show-tool", "why");
}

// A form names its action, and its fields are the action's. Compare's fields are a setting of their own.
function onSubmit(event) {
  const form = event.target;
  if (!form.dataset.action) return;
  event.preventDefault();
  const fields = new FormData(form);
  document.activeElement.blur();
  if (form.dataset.action === "compare") return change("compare", String(new URLSearchParams(fields)));
  const { kind, ...others } = Object.fromEntries(fields); // a form cannot have a field called "id"
  act({ do: form.dataset.action, id: kind, ...others }, { jump: true, once: true });
  if (form.dataset.action === "break") form.reset();
}

function onChange({ target }) {
  if (target.form) {
    if (target.matches("[data-submits]")) target.form.requestSubmit();
  } else if (target.name) {
    change(target.name, target.value);
    if (target.matches("select")) target.blur();
  }
}

export function flip(name) {
  document.querySelector(`[data-set="${name}"][aria-pressed="false"]`)?.click();
}

export function closePicker() {
  document.querySelector(".picker")?.removeAttribute("open");
}

// Another scene opens in this page, which so stays full screen, and takes the room along.
function followLink(event) {
  const link = event.target.closest("#debugger a[href^='/scene/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  link.blur();
  closePicker();
  act({ do: "open", address: link.getAttribute("href") }, { jump: true });
}

function onClick(event) {
  if (!event.target.closest(".picker")) closePicker();
  followLink(event);
  const tile = event.target.closest("[data-opens]");
  if (tile) change("open-table", tile.dataset.opens);
  if (event.target.closest("[data-inspect]") && !event.target.closest("[data-action]")) inspect(event.target);
  const chip = event.target.closest("#debugger:has(#tool-origin) .card > header .chip");
  if (chip) askOrigin(chip.title);
  // After a click with the pointer, Space should play, and not press the same control again.
  if (event.detail > 0 && document.activeElement.matches(".stage, button, summary"))
    document.activeElement.blur();
  const button = event.target.closest("button");
  if (!button) return;
  const data = button.dataset;
  // By a double click's second click, the next button of the list may lie under the pointer.
  const once = "once" in data;
  if (once && event.detail > 1) return event.preventDefault();
  if (data.why) askWhy(data.why);
  if ("origin" in data) askOrigin(data.origin);
  if (data.goto) act({ do: "goto", step: Number(data.goto) }, { jump: true });
  if (data.action) act(JSON.parse(data.action), { jump: true, once });
  else if (data.unit) step(data.unit, data.do === "forward");
  else if (data.do === "restart") restart();
  else if (data.set) change(data.set, button.value);
  else if (data.first && !isScrubbed) act({ do: "goto", step: Number(data.first) }, { jump: true });
  else if (button.id === "help") showKeys();
}

// A click goes to the start of a segment; a drag goes through its steps.
const DRAG_PIXELS = 4;
const timeline = document.getElementById("timeline");
let pressedAt = null;
let isScrubbed = false;

function stepUnder({ clientX: x, clientY: y }) {
  const all = [...timeline.querySelectorAll(".segment")].filter((one) => one.offsetWidth);
  const inRow = all.filter(
    (one) => y >= one.getBoundingClientRect().top && y <= one.getBoundingClientRect().bottom,
  );
  const segments = inRow.length ? inRow : all; // a zoomed timeline has several rows
  const segment = segments.find((one) => x < one.getBoundingClientRect().right) ?? segments.at(-1);
  const { left, width } = segment.getBoundingClientRect();
  const steps = Number(segment.dataset.steps);
  const offset = Math.floor(((x - left) / width) * steps);
  return Number(segment.dataset.first) + Math.min(Math.max(offset, 0), steps - 1);
}

function onPointerMove(event) {
  if (pressedAt === null || (!isScrubbed && Math.abs(event.clientX - pressedAt) < DRAG_PIXELS)) return;
  isScrubbed = true;
  act({ do: "goto", step: stepUnder(event) }, { replaces: true });
}

function onPointerEnd() {
  pressedAt = null;
  setTimeout(() => {
    isScrubbed = false; // after the click that ends the drag
  });
}

export function listenToControls() {
  document.addEventListener("click", onClick);
  document.addEventListener("change", onChange);
  document.addEventListener("submit", onSubmit);
  // Clearing a search field with its cross fires no change.
  document.addEventListener("input", ({ target }) => {
    if (target.type === "search" && !target.value) change(target.name, "");
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input") && !event.target.form) event.target.blur(); // the arrows step again
  });
  timeline.addEventListener("pointerdown", (event) => {
    pressedAt = event.button === 0 ? event.clientX : null;
  });
  addEventListener("pointermove", onPointerMove);
  addEventListener("pointerup", onPointerEnd);
  addEventListener("pointercancel", onPointerEnd);
}
