// The text alternative to the picture: a table of the marks that are in view.

import { asText, fullName } from "./data.js";

const MOST_ROWS = 100;

function add(parent, tag, textContent = "", more = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent, ...more }));
}

export function fillList(list, picture, inView, { x, y }) {
  const table = document.createElement("table");
  const shown = inView.length > MOST_ROWS ? `The first ${MOST_ROWS} of ` : "";
  add(table, "caption", `${shown}${inView.length.toLocaleString("en")} in view`);
  const head = table.createTHead().insertRow();
  for (const title of ["Entity", x, y, "Now"]) add(head, "th", title, { scope: "col" });
  const body = table.createTBody();
  for (const mark of inView.subarray(0, MOST_ROWS)) {
    const row = body.insertRow();
    const name = add(row, "th", "", { scope: "row" });
    add(name, "button", fullName(picture, mark), { type: "button", value: picture.numberOf(mark) });
    const now = [mark === picture.selected && "selected", picture.isActive(mark) && "in the callback"];
    for (const text of [asText(picture.x, mark), asText(picture.y, mark), now.filter(Boolean).join(", ")])
      add(row, "td", text);
  }
  if (list.firstChild?.isEqualNode(table)) return;
  const focused = list.contains(document.activeElement) && document.activeElement.value;
  list.replaceChildren(table);
  if (focused) (table.querySelector(`[value="${focused}"]`) ?? list).focus();
}
