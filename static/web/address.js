// On the live page, the view is the path and the query of the address.

import { addressBar } from "../shell/address-bar.js";

export const { currentAddress, setAddress, onHistoryMove } = addressBar({
  read: () => location.pathname + location.search,
  urlOf: (address) => address,
});
