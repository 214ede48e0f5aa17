// In a site, a scene is a folder, and the view stands after the #.

import { addressOf, CODE, pageOf, partsOfAddress, partsOfPage } from "./places.js";
import { link } from "./work.js";

const SETTLE_MS = 300; // browsers ration changes to the history
let timer = 0;

function addressInBar() {
  const { name, view } = partsOfPage(location);
  return addressOf(name, view);
}

let current = addressInBar();

export const currentAddress = () => current;
export const currentScene = () => partsOfAddress(current).name;

function write(method) {
  clearTimeout(timer);
  timer = 0;
  const { name, view } = partsOfAddress(current);
  const url = pageOf(name, [view, link && `${CODE}=${link.code}`].filter(Boolean).join("&"));
  if (url.href !== location.href) history[method](null, "", url);
}

// A jump gets a history entry of its own, so that Back undoes it. A step only updates the entry.
export function setAddress(address, isJump = false) {
  const isOtherScene = partsOfAddress(address).name !== currentScene();
  const isSettled = timer === 0;
  if (isJump) write("replaceState");
  current = address;
  if (isJump) write("pushState");
  else if (isSettled || isOtherScene) write("replaceState");
  timer ||= setTimeout(() => write("replaceState"), SETTLE_MS);
}

export function onHistoryMove(listener) {
  addEventListener("popstate", () => {
    clearTimeout(timer);
    timer = 0;
    // Other code gets another page, where it is shown first.
    if (partsOfPage(location).code !== link?.code) location.reload();
    else listener(addressInBar());
  });
}
