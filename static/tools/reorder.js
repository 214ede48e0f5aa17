// Moving a system, by dragging or with Shift and an arrow. It is a `data-movable` inside a `data-reorder`.

import { act } from "../shell/controls.js";

const DRAG_PIXELS = 5;
const EDGE_PIXELS = 24; // this near to the end of a list that scrolls, a drag scrolls it
let held = null;
let focused = null; // the list and the system that had the keyboard when it was moved

const rowsOf = (list) => [...list.querySelectorAll("[data-movable]")];
const rowOf = (list, system) => rowsOf(list).find((row) => row.dataset.movable === system);
const move = (system, where, other = "") =>
  act({ do: "reschedule", verb: "move", system, where, other }, { jump: true });

function clearMarks() {
  for (const row of document.querySelectorAll("[data-drag]")) delete row.dataset.drag;
}

function scrollToward(list, y) {
  const scroller = list.closest(".scroll");
  const { top, bottom } = scroller?.getBoundingClientRect() ?? {};
  if (y < top + EDGE_PIXELS) scroller.scrollTop -= EDGE_PIXELS / 2;
  else if (y > bottom - EDGE_PIXELS) scroller.scrollTop += EDGE_PIXELS / 2;
}

function onPointerDown(event) {
  const row = event.target.closest("[data-movable]");
  if (!row || event.button !== 0 || event.target.closest("[aria-pressed]")) return;
  held = { system: row.dataset.movable, list: row.closest("[data-reorder]"), y: event.clientY };
}

function onPointerMove({ clientY: y }) {
  if (!held || (!held.isDragged && Math.abs(y - held.y) < DRAG_PIXELS)) return;
  held.isDragged = true;
  document.documentElement.dataset.dragging = "";
  scrollToward(held.list, y);
  const rows = rowsOf(held.list);
  const row = rows.find((one) => y < one.getBoundingClientRect().bottom) ?? rows.at(-1);
  const source = rowOf(held.list, held.system);
  clearMarks();
  held.place = null;
  if (!source) return;
  source.dataset.drag = "source";
  if (row.dataset.movable === held.system) return;
  // It takes the place of the row under the pointer, so no part of a row is a move to where it is already.
  row.dataset.drag = rows.indexOf(row) < rows.indexOf(source) ? "before" : "after";
  held.place = [row.dataset.drag, row.dataset.movable];
}

function letGo(isDropped) {
  const { system, place, isDragged } = held ?? {};
  held = null;
  if (!isDragged) return;
  clearMarks();
  delete document.documentElement.dataset.dragging;
  if (isDropped && place) move(system, ...place);
}

function onKey(event) {
  if (event.key === "Escape" && held?.isDragged) {
    event.stopPropagation();
    return letGo(false);
  }
  const row = event.target.closest?.("[data-movable]");
  const where = { ArrowUp: "before", ArrowDown: "after" }[event.key];
  if (!row || !where || event.ctrlKey || event.metaKey || event.altKey) return;
  const list = row.closest("[data-reorder]");
  if (!event.shiftKey && !list.matches(".order")) return; // the schedule has arrows of its own
  event.preventDefault();
  event.stopPropagation();
  if (event.shiftKey) {
    focused = { list, system: row.dataset.movable };
    if (!event.repeat) move(focused.system, where);
  } else {
    row[where === "before" ? "previousElementSibling" : "nextElementSibling"]
      ?.querySelector("button")
      .focus();
  }
}

// The row that was moved keeps the keyboard, although its element may be another by now.
export function focusMovedSystem() {
  if (focused) rowOf(focused.list, focused.system)?.querySelector(".grip, .go")?.focus();
}

export function listenToReordering() {
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(
      type,
      (event) => {
        if (event.key !== "Shift") focused = null;
      },
      true,
    );
  }
  document.addEventListener("pointerdown", onPointerDown);
  addEventListener("pointermove", onPointerMove);
  addEventListener("pointerup", () => letGo(true));
  addEventListener("pointercancel", () => letGo(false));
  document.addEventListener("keydown", onKey, true);
}
