// The Query tab's field and its file.

import { isBusy } from "../shell/actions.js";
import { saveFile } from "../shell/save-file.js";

const BYTE_ORDER_MARK = "\ufeff"; // without it, a spreadsheet takes the file for its own legacy encoding
let showsCallbacks = null; // once the viewer has chosen, which a morph would undo
let isAskedFor = false; // on a site a scene can forge a reply, which must not start a download

document.addEventListener("click", ({ target }) => {
  isAskedFor ||= target.closest("#download-matches") !== null;
  const callbacks = target.closest(".callbacks > summary")?.parentElement;
  if (callbacks) showsCallbacks = !callbacks.open;
});
document.addEventListener("htmx:after:swap", () => {
  if (showsCallbacks !== null) document.querySelector(".callbacks")?.toggleAttribute("open", showsCallbacks);
});

export function followQuery(reply) {
  if (isAskedFor && reply.csv) {
    isAskedFor = false;
    saveFile("matches.csv", BYTE_ORDER_MARK + String(reply.csv), "text/csv");
  }
  // A field that was typed in ignores the value that the server sends, as after Back or a click on an example.
  const field = document.querySelector("#tool-query input");
  if (field && field !== document.activeElement && !reply.error && !isBusy())
    field.value = field.defaultValue;
}
