// A guest's bar: whether they follow the presenter or explore alone, and one tap to change that.

import { setPlaying } from "../shell/player.js";
import { follow, leave, onPlaceChange } from "../web/socket.js";

const WORDS = {
  waiting: "Waiting for the presenter",
  following: "Following the presenter",
  away: "The presenter is away",
  lost: "Not connected",
  exploring: "Exploring alone",
};
const root = document.getElementById("debugger");
const bar = document.getElementById("room");

if (bar) {
  onPlaceChange((place) => {
    if (bar.dataset.place === place) return;
    const hadFocus = bar.querySelector(":focus-visible") !== null;
    bar.dataset.place = place;
    root.dataset.room = place === "away" || place === "lost" ? "following" : place; // the last view stays
    bar.querySelector("p").textContent = WORDS[place];
    if (place !== "exploring") setPlaying(false);
    if (hadFocus) document.getElementById(place === "exploring" ? "rejoin" : "leave").focus();
    dispatchEvent(new Event("resize")); // the controls have come or gone
  });
  document.getElementById("leave").addEventListener("click", () => leave());
  document.getElementById("rejoin").addEventListener("click", follow);
}
