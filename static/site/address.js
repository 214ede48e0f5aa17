// In a site, a scene is a folder, and the view stands after the #.

import { addressBar } from "../shell/address-bar.js";
import { addressOf, CODE, pageOf, partsOfAddress, partsOfPage } from "./places.js";
import { link } from "./work.js";

const bar = addressBar({
  read() {
    const { name, view } = partsOfPage(location);
    return addressOf(name, view);
  },
  urlOf(address) {
    const { name, view } = partsOfAddress(address);
    return pageOf(name, [view, link && `${CODE}=${link.code}`].filter(Boolean).join("&"));
  },
});

export const { currentAddress, setAddress } = bar;
export const currentScene = () => partsOfAddress(currentAddress()).name;

// Other code gets another page, where it is shown first.
export const onHistoryMove = (listener) =>
  bar.onHistoryMove((address) =>
    partsOfPage(location).code === link?.code ? listener(address) : location.reload(),
  );
