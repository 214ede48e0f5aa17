// Play, pause and speed. Play goes by event, or by frame in the world view.

import { isBusy, send } from "./actions.js";

const STEP_MS = 1300;
const SLOWEST_FRAME_MS = 250; // at 1×, whatever the scene's time step
const SCREEN_MS = 1000 / 60;
const MOST_FRAMES_AT_ONCE = 16;
const button = document.getElementById("play");
const speedField = document.getElementById("speed");
const worldView = () => document.querySelector("[data-world-view]");
let timer = 0;
let isByFrame = false; // it outlasts a pause, so that Space goes on in the same way
let due = 0;

export const speed = () => Number(speedField.value);
export const isPlayingFrames = () => isByFrame && timer !== 0;

function playEvent() {
  if (!isBusy()) send({ do: "step", unit: "event", forward: true, playing: true });
  timer = setTimeout(playEvent, STEP_MS / speed());
}

// It follows the scene's own clock. Frames are passed over only where the screen could not show them all.
function playFrame() {
  if (!worldView()) return setPlaying(false);
  const now = performance.now();
  if (now >= due && !isBusy()) {
    const sceneMs = 1000 * Number(worldView().dataset.seconds);
    const frameMs = (sceneMs > 0 ? Math.min(sceneMs, SLOWEST_FRAME_MS) : SLOWEST_FRAME_MS) / speed();
    const most = document.querySelector("[data-guest]") ? 1 : MOST_FRAMES_AT_ONCE; // a guest's actions are limited
    const frames = Math.min(Math.max(Math.round(SCREEN_MS / frameMs), 1), most);
    for (let n = 0; n < frames; n++) send({ do: "step", unit: "frame", forward: true, playing: true });
    due = Math.max(due + Math.max(frames * frameMs, SCREEN_MS), now);
  }
  timer = setTimeout(playFrame, due > now ? due - now : SCREEN_MS);
}

// A frame that is due is asked for as soon as the last has come, so the server works while that one is painted.
export function playOn() {
  if (!isPlayingFrames()) return;
  clearTimeout(timer);
  playFrame();
}

export function showPlaying() {
  button.setAttribute("aria-pressed", String(timer !== 0));
  button.setAttribute("aria-label", timer ? "Pause" : "Play");
  document.getElementById("play-frames")?.setAttribute("aria-pressed", String(isPlayingFrames()));
}

function update(isPlaying, byFrame) {
  // The other panels catch up. After a refusal they have already, and another reply would clear its message.
  const areBehind = isBusy() || worldView()?.hasAttribute("data-playing");
  if (isPlayingFrames() && !(isPlaying && byFrame) && areBehind) send({ do: "pause" });
  clearTimeout(timer);
  [timer, isByFrame, due] = [0, byFrame && worldView() !== null, performance.now()];
  if (isPlaying) (isByFrame ? playFrame : playEvent)();
  showPlaying();
}

export const setPlaying = (isPlaying) => update(isPlaying, false);
export const pause = () => update(false, isByFrame);
export const toggleFrames = () => update(!isPlayingFrames(), true);
export const togglePlaying = (event) =>
  event.shiftKey && worldView() ? toggleFrames() : update(!timer, isByFrame);

button.addEventListener("click", togglePlaying);
speedField.addEventListener("change", () => {
  speedField.blur(); // so that Space plays
  if (timer) update(true, isByFrame);
});
