// The strip of the whole run and its fields. Its slider is a range input, so it takes mouse, touch and keys.

import { isBusy } from "../shell/actions.js";
import { act } from "../shell/controls.js";
import { isPlayingFrames } from "../shell/player.js";

const strip = document.getElementById("strip");
let dragEnd = null; // while the slider is held: its end, which moves on once the run reaches it
let wantsFocus = false;
let condition = "";

export function focusFrameField() {
  const field = document.getElementById("go-to-frame");
  if (field) return field.select();
  if (document.getElementById("export-data")) return; // an export has only the panels that it was made with
  wantsFocus = true;
  act({ do: "set", name: "show-strip", value: "true" });
}

const isScrubbing = () => dragEnd !== null || (isBusy() && !isPlayingFrames());

// A field that was typed in or dragged ignores the value that the server sends, so it is set here.
export function refreshFields(reply) {
  for (const field of strip.querySelectorAll("input")) {
    const isInUse = field.type === "range" ? isScrubbing() : field === document.activeElement;
    if (reply.error || !isInUse) field.value = field.defaultValue;
  }
  const field = document.getElementById("break-condition");
  if (field && condition && reply.error) field.value = condition; // refused, so it is there to be mended
  if (wantsFocus) document.getElementById("go-to-frame")?.select();
  [wantsFocus, condition] = [false, ""];
}

function release() {
  if (dragEnd === null) return;
  dragEnd = null;
  document.getElementById("scrub")?.blur(); // the arrows step by event again
  refreshFields({});
}

strip.addEventListener("pointerdown", ({ target }) => {
  if (target.type === "range") dragEnd = Number(target.max);
});
strip.addEventListener("input", ({ target }) => {
  if (target.type !== "range") return;
  act({ do: "jump", frame: Math.min(target.valueAsNumber, dragEnd ?? Infinity) }, { replaces: true });
});
addEventListener("pointerup", release);
addEventListener("pointercancel", release);
addEventListener(
  "submit",
  ({ target }) => {
    condition = target.querySelector("#break-condition")?.value ?? "";
  },
  { capture: true }, // before the form is reset
);
