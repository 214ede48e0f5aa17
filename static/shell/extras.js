// What a lesson has not introduced stays hidden until it is used, or until "All tools" is pressed.

import { setData } from "./present.js";
import { recall, remember } from "./stored.js";

const STORED = "ecstep-all-tools";
const root = document.getElementById("debugger");
const moreControls = document.getElementById("more-controls");
let showsAll = recall("sessionStorage", STORED) === true;
let scene = "";
const used = new Set(); // in this scene. A switch that is flipped back must not vanish under the pointer.

export function markExtras() {
  if (scene !== document.title) used.clear();
  scene = document.title;
  if (root.dataset.queues) used.add("queue");
  for (const one of root.querySelectorAll("[data-extra]")) {
    if ("used" in one.dataset) used.add(one.dataset.extra);
    one.toggleAttribute("data-kept", showsAll || used.has(one.dataset.extra));
  }
  const parts = [...root.querySelectorAll("#extras [data-extra]:not([data-kept])")];
  setData(root, "without", parts.map((one) => one.dataset.extra).join(" "));
  document.getElementById("all-tools")?.setAttribute("aria-pressed", String(showsAll));
}

export function listenToExtras(rearrange) {
  document.getElementById("extras").addEventListener("click", () => {
    showsAll = !showsAll;
    used.clear();
    remember("sessionStorage", STORED, showsAll);
    rearrange();
  });
  moreControls.addEventListener("click", () => {
    moreControls.setAttribute("aria-expanded", String(root.toggleAttribute("data-more-controls")));
  });
}
