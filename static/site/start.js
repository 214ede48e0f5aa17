// The start page of a site: it opens the visitor's files, marks their edited and solved scenes, and offers copies.

import { askToPersist, needsCopy, saveCopy } from "./copies.js";
import { listenToFiles } from "./dropped.js";
import { pageOf, partsOfPage, sceneCalled } from "./places.js";
import settings from "./settings.js";
import { editedScenes, isSolved } from "./work.js";

const problem = document.getElementById("file-problem");

function showProblem(text) {
  Object.assign(problem, { textContent: text, hidden: false }).scrollIntoView({ block: "center" });
}

listenToFiles((isKept) => {
  if (isKept) location.assign(pageOf(settings.dropped));
  else showProblem("This browser cannot store the file. Open any lesson, and drop the file there.");
}, showProblem);

const edited = editedScenes();

function markScenes() {
  const names = editedScenes();
  for (const link of document.querySelectorAll(".tile, .exercises a")) {
    const [{ name }, title] = [partsOfPage(new URL(link.href)), link.querySelector("h3, h4, b")];
    title.toggleAttribute("data-edited", names.includes(name));
    title.toggleAttribute("data-solved", isSolved(name));
  }
}

markScenes();
addEventListener("pageshow", markScenes); // the Back button may bring the page from the browser's cache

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
