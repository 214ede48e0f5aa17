// A lesson's notes take the height that shows their question, which stands just above the folded answer.

export function fitNotes() {
  const panel = document.querySelector(".panel.notes");
  const notes = document.getElementById("notes");
  const answer = document.getElementById("answer");
  const { top } = panel.getBoundingClientRect();
  const height = answer?.offsetParent ? answer.getBoundingClientRect().top + notes.scrollTop - top : 0;
  panel.style.setProperty("--question", `${Math.round(height)}px`);
}
