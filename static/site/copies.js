// A browser may erase a site's storage, as Safari does after seven days without a visit. It is asked not to.
// Until it agrees, the pages ask the visitor to save a copy of each text that they have changed.

import { saveFile } from "../shell/save-file.js";
import { sceneCalled } from "./places.js";
import { isCopied, noteCopied, startingText, textOf } from "./work.js";

let isPersistent = false;
let asking = null;

export const needsCopy = (name) => !isPersistent && textOf(name) !== startingText(name) && !isCopied(name);

// Firefox puts the question to the visitor, so this waits until there is work to lose.
export function askToPersist() {
  asking ??= Promise.resolve(navigator.storage?.persist?.()) // there is none without HTTPS
    .catch(() => false)
    .then((isGranted) => {
      isPersistent = isGranted;
    });
  return asking;
}

export function saveCopy(name) {
  saveFile(sceneCalled(name).file, textOf(name), "text/x-python");
  noteCopied(name);
}
