// A guest's bar: whether they follow the presenter or explore alone, and one tap to change that.

import { setPlaying } from "./player.js";
import { follow, leave, onPlaceChange } from "./socket.js";

const WORDS = {
  waiting: "Waiting for the presenter",
  following: "Following the presenter",
  exploring: "Exploring alone",
};
const root = document.getElementById("debugger");
const bar = document.getElementById("room");

if (bar) {
  onPlaceChange((place) => {
    if (root.dataset.room === place) return;
    const hadFocus = bar.querySelector(":focus-visible") !== null;
    root.dataset.room = place;
    bar.querySelector("p").textContent = WORDS[place];
    if (place !== "exploring") setPlaying(false);
    if (hadFocus) document.getElementById(place === "exploring" ? "rejoin" : "leave").focus();
    dispatchEvent(new Event("resize")); // the controls have come or gone
  });
  document.getElementById("leave").addEventListener("click", () => leave());
  document.getElementById("rejoin").addEventListener("click", follow);
}
