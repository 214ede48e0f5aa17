// Measure, let htmx morph, measure again, and animate the difference.
//
// Elements are matched by data-key. View Transitions are no use here: under a held key they queue or skip.

import { speed } from "../shell/player.js";

const FLIGHT_MS = 620;
const EASING = "cubic-bezier(0.45, 0, 0.2, 1)";
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const flights = document.getElementById("flights");

let before = new Map();
let running = [];
let lastStep = 0;
let duration = FLIGHT_MS;

const keyed = () => document.querySelectorAll("#debugger [data-key]");
const boxOf = (element) => element?.getBoundingClientRect();
const offset = (from, to) => `${from.left - to.left}px ${from.top - to.top}px`;

// A copy carries none of the markers that say what is really in a table or in the queue.
function copyOf(element) {
  const copy = element.cloneNode(true);
  for (const name of copy.getAttributeNames()) if (name !== "class") copy.removeAttribute(name);
  return copy;
}

export function measure() {
  before = new Map();
  if (reducedMotion.matches) return;
  for (const element of keyed()) {
    before.set(element.dataset.key, {
      box: boxOf(element),
      place: element.dataset.place,
      wasFlying: element.classList.contains("flying"),
      wasApplying: element.classList.contains("applying"),
      panel: boxOf(element.closest(".stage, .commands, #pins")),
      copy: element.matches(".card") ? null : copyOf(element),
    });
  }
}

function play(element, keyframes, cleanUp = () => {}) {
  const animation = element.animate(keyframes, { duration, easing: EASING });
  animation.onfinish = cleanUp;
  running.push(() => {
    animation.cancel();
    cleanUp();
  });
}

function slide(element, from, to) {
  play(element, { translate: [offset(from, to), "0 0"] });
}

function fly(element, from, to) {
  element.classList.add("flying");
  play(element, { translate: [offset(from, to), "0 0"], scale: [1, 1.06, 1] }, () => {
    element.classList.remove("flying");
  });
}

// Panels scroll and so clip: whatever crosses between them flies as a copy above the page.
function flyCopy(copy, box, keyframes) {
  const pixels = (name) => [name, `${box[name]}px`];
  Object.assign(copy.style, Object.fromEntries(["left", "top", "width", "height"].map(pixels)));
  flights.append(copy);
  play(copy, keyframes, () => copy.remove());
}

function enqueue(element, box) {
  const line = boxOf(document.querySelector(".line[aria-current] code"));
  if (!line?.width || !box.width) return appear(element);
  const copy = copyOf(element);
  copy.classList.add("flying");
  flyCopy(copy, box, { translate: [offset(line, box), "0 0"] });
  play(element, { opacity: [0, 0] });
}

function drain(element, box) {
  const row = boxOf(document.querySelector(`.middle [data-key="${element.dataset.for}"]`));
  if (!row?.width || !box.width) return;
  const copy = copyOf(element);
  copy.classList.add("flying");
  flyCopy(copy, box, { translate: ["0 0", offset(row, box)], opacity: [1, 1, 1, 0], scale: [1, 0.85] });
}

function appear(element) {
  play(element, { opacity: [0, 1], scale: [0.88, 1] });
}

function vanish({ copy, box, panel }) {
  const isCommand = copy.matches(".command");
  if (!box.width || box.top < panel.top - 1 || box.bottom > panel.bottom + 1) return;
  const away = isCommand ? { translate: ["0 0", "-4rem 0"] } : { scale: [1, 0.6] };
  flyCopy(copy, box, { ...away, opacity: [1, 0, 0] });
}

const hasMoved = (from, to) => Math.abs(from.left - to.left) + Math.abs(from.top - to.top) > 2;

function animateOne(element, box, old, isNextStep) {
  const isCommand = element.matches(".command");
  if (!old) return isNextStep && element.matches(".command.new") ? enqueue(element, box) : appear(element);
  if (isNextStep && !old.wasApplying && element.matches(".applying:not(.struck, .spent)"))
    drain(element, box);
  if (!hasMoved(old.box, box)) return;
  if (isCommand) slide(element, old.box, box);
  else if (old.place !== element.dataset.place || old.wasFlying) fly(element, old.box, box);
}

let previousStep = null;

export function animate(adjustScrolling) {
  for (const stop of running) stop();
  running = [];
  adjustScrolling();
  const step = Number(document.querySelector("[data-step]")?.dataset.step);
  const isNextStep = step === previousStep + 1;
  previousStep = step;
  if (reducedMotion.matches) return;
  // Under a held key, each animation has only until the next step.
  const now = performance.now();
  duration = Math.min(FLIGHT_MS / speed(), now - lastStep < 120 ? 150 : Infinity);
  lastStep = now;
  const boxes = [...keyed()].map((element) => [element, boxOf(element)]);
  for (const [element, box] of boxes) {
    animateOne(element, box, before.get(element.dataset.key), isNextStep);
    before.delete(element.dataset.key);
  }
  for (const gone of before.values()) if (gone.copy) vanish(gone);
}
