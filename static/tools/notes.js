// A lesson's notes take the height that shows their question, and the line below it that unfolds the answer.

export function fitNotes() {
  const panel = document.querySelector(".panel.notes");
  const notes = document.getElementById("notes");
  const answer = document.querySelector("#answer > summary");
  const { top } = panel.getBoundingClientRect();
  const height = answer?.offsetParent ? answer.getBoundingClientRect().bottom + notes.scrollTop - top : 0;
  panel.style.setProperty("--question", `${Math.round(height)}px`);
}
