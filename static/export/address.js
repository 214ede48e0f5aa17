// In an export, the view stands after the # of the address, so that a link or a slide can open at a step.

import { addressBar } from "../shell/address-bar.js";

export const { currentAddress, setAddress, onHistoryMove } = addressBar({
  read: () => location.hash.slice(1),
  urlOf: (address) => `#${address}`,
  keepsJumps: false, // the history may be that of the slides around it
});
