// Opens the glossary over the page, at the word that was clicked. The server is not asked, so the view stays.

const dialog = document.getElementById("glossary");

function open(word) {
  const template = dialog.querySelector("template");
  template?.replaceWith(template.content);
  if (!dialog.open) dialog.showModal();
  const entries = [...dialog.querySelectorAll("[data-entry]")];
  const wanted = entries.find((entry) => entry.dataset.entry === word);
  for (const entry of entries) entry.classList.toggle("wanted", entry === wanted);
  const list = dialog.querySelector(".scroll");
  (wanted ?? list).focus({ preventScroll: true });
  list.scrollTop = wanted?.offsetTop ?? 0;
}

function onClick(event) {
  if (event.target === dialog) return dialog.close(); // its backdrop
  const link = event.target.closest("a[href='#glossary']");
  if (!link) return;
  event.preventDefault();
  open(link.dataset.word);
}

export const listenToGlossary = () => document.addEventListener("click", onClick);
