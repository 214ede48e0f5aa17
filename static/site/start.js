// The start page of a site: it opens the visitor's files, marks the scenes that they have edited, and offers copies.

import { askToPersist, needsCopy, saveCopy } from "./copies.js";
import { listenToFiles } from "./dropped.js";
import { pageOf, partsOfPage, sceneCalled } from "./places.js";
import settings from "./settings.js";
import { editedScenes } from "./work.js";

const problem = document.getElementById("file-problem");

function showProblem(text) {
  Object.assign(problem, { textContent: text, hidden: false }).scrollIntoView({ block: "center" });
}

listenToFiles((isKept) => {
  if (isKept) location.assign(pageOf(settings.dropped));
  else showProblem("This browser cannot store the file. Open any lesson, and drop the file there.");
}, showProblem);

const edited = editedScenes();
for (const link of document.querySelectorAll(".tile, .exercises a")) {
  if (edited.includes(partsOfPage(new URL(link.href)).name))
    link.querySelector("h3, h4, b").dataset.edited = "";
}

function copyButton(name) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "button" });
  button.textContent = sceneCalled(name).file;
  button.addEventListener("click", () => {
    saveCopy(name);
    offerCopies();
  });
  return button;
}

function offerCopies() {
  const offer = document.getElementById("uncopied");
  const names = edited.filter(needsCopy);
  offer.replaceChildren(offer.firstElementChild, ...names.map(copyButton));
  offer.hidden = !names.length;
}

if (edited.length) {
  offerCopies();
  askToPersist().then(offerCopies);
}
