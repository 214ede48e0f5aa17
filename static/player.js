// Play, pause and speed.

import { isBusy, send } from "./socket.js";

const STEP_MS = 1300;
const button = document.getElementById("play");
const speedField = document.getElementById("speed");
let timer = 0;

export const speed = () => Number(speedField.value);

function tick() {
  if (!isBusy()) send({ do: "step", unit: "event", forward: true });
  timer = setTimeout(tick, STEP_MS / speed());
}

export function setPlaying(isPlaying) {
  clearTimeout(timer);
  timer = 0;
  button.setAttribute("aria-pressed", String(isPlaying));
  button.setAttribute("aria-label", isPlaying ? "Pause" : "Play");
  if (isPlaying) tick();
}

export const togglePlaying = () => setPlaying(!timer);

button.addEventListener("click", togglePlaying);
speedField.addEventListener("change", () => {
  speedField.blur(); // so that Space plays
  if (timer) setPlaying(true);
});
