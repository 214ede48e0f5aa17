// One line for whatever is not part of the view: progress, a lost connection, a refusal.

const element = document.getElementById("status");

export function showStatus(text, isError = false) {
  element.textContent = text;
  element.hidden = !text;
  element.classList.toggle("error", isError);
}

element.addEventListener("click", () => showStatus(""));
