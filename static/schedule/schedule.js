// The schedule's list. The step's place comes apart from the rows, so a step within a frame sends no rows.

import { act } from "../shell/controls.js";
import { isStacked } from "../shell/fit.js";
import { markFrame } from "./frame-times.js";

const list = document.getElementById("schedule-list");
const choices = document.getElementById("schedule-choices");
let followed = null; // the first step of the row that was last brought into view; "" while closed
let wantsFocus = false;

const rows = () => [...list.querySelectorAll(".go")].map((button) => button.closest("tr"));
const isOn = (button) => button.getAttribute("aria-pressed") === "true";

// Scrolls the list alone, where scrollIntoView would take a phone's page along.
function reveal(row) {
  const [outer, inner] = [list, row].map((one) => one.getBoundingClientRect());
  const top = outer.top + 2 * list.querySelector("thead").offsetHeight; // the phase stays in view as well
  const margin = Math.min(2 * inner.height, (outer.bottom - top - inner.height) / 2);
  const shift = Math.min(0, inner.top - margin - top) + Math.max(0, inner.bottom + margin - outer.bottom);
  const isFar = Math.abs(shift) > 3 * inner.height;
  list.scrollTop += isFar ? (inner.top + inner.bottom - top - outer.bottom) / 2 : shift;
}

// The rows are one stop for Tab.
function giveTabStop(row) {
  const [old, now] = [list.querySelector('.go[tabindex="0"]'), row?.querySelector(".go")];
  if (old === now) return;
  old?.setAttribute("tabindex", "-1");
  now?.setAttribute("tabindex", "0");
}

function focusRow(row) {
  giveTabStop(row);
  row.querySelector(".go").focus({ preventScroll: true });
  reveal(row);
}

const currentPlace = () => document.querySelector("#schedule-place > *")?.dataset;
const rowToStartAt = () => list.querySelector("[aria-current]") ?? list.querySelector(".go")?.closest("tr");

// It measures nothing, so that it shares the restyling of the panels that have changed.
export function markSchedulePlace() {
  const place = currentPlace();
  if (!place) return;
  markFrame(Number(place.frame));
  const old = list.querySelector("[aria-current]");
  const row = list.querySelector(`[data-start="${place.start}"]`);
  if (old !== row) {
    old?.removeAttribute("aria-current");
    row?.setAttribute("aria-current", "step");
  }
  giveTabStop(document.activeElement.closest("#schedule-list tr:has(.go)") ?? rowToStartAt());
  // A field that was typed in ignores the value that the server sends.
  const filter = choices.querySelector("input");
  if (filter && filter !== document.activeElement) filter.value = filter.defaultValue;
}

// Only a step or a new layout moves the list, so that it holds still under a click on a breakpoint.
export function followSchedule({ afresh }) {
  const start = currentPlace()?.start ?? "";
  const row = list.querySelector("[aria-current]");
  if (row && (start !== followed || afresh)) reveal(row);
  if (start && followed === "" && isStacked()) list.parentElement.scrollIntoView();
  followed = start;
  if (!(wantsFocus && rowToStartAt())) return;
  focusRow(rowToStartAt());
  wantsFocus = false;
}

// The first press opens it or goes to its rows, and one from within closes it.
export function toggleSchedule() {
  const button = document.querySelector("#schedule-switch button");
  const row = rowToStartAt();
  if (row?.offsetHeight && !list.contains(document.activeElement)) return focusRow(row);
  wantsFocus = Boolean(button) && !isOn(button);
  button?.click();
}

function onClick({ target }) {
  const [row, button] = [target.closest("tbody tr"), target.closest("button")];
  if (!row || button?.dataset.goto) return;
  const { system, observer, start } = row.dataset;
  if (button?.matches(".break"))
    act({ do: "break", on: "system", name: system ?? observer, remove: isOn(button) }, { jump: true });
  else if (button?.matches(".mute")) {
    const meant = system === undefined ? [...row.parentElement.querySelectorAll("[data-system]")] : [row];
    act({ do: "mute", names: meant.map((one) => one.dataset.system), remove: isOn(button) }, { jump: true });
  } else if (start) act({ do: "goto", step: Number(start) }, { jump: true });
}

function onKey(event) {
  const row = event.target.closest("tr:has(.go)");
  if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
  const all = rows();
  const place = all.indexOf(row);
  const next = { ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: all.length - 1 }[event.key];
  const button = { F9: ".break", m: ".mute", M: ".mute" }[event.key];
  if (next === undefined && !button) return;
  event.preventDefault();
  event.stopPropagation();
  if (button) row.querySelector(button)?.click();
  else if (all[next]) focusRow(all[next]);
}

list.addEventListener("click", onClick);
list.addEventListener("keydown", onKey);
choices.addEventListener("input", ({ target }) => {
  if (target.matches("input")) act({ do: "set", name: target.name, value: target.value });
});
choices.addEventListener("keydown", (event) => {
  if (event.target.matches("select")) return event.stopPropagation(); // a letter chooses a component
  if (event.key !== "ArrowDown" || !rows().length) return;
  event.preventDefault();
  focusRow(rows()[0]);
});
