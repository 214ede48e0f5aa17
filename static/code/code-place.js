// Marks the current line and the running system. The place comes apart from the code, so a step sends no code.

export function markCodePlace() {
  const place = document.querySelector("#code-place > *")?.dataset;
  if (!place) return;
  const [start, stop] = place.running.split(" ").map(Number);
  for (const heading of document.querySelectorAll("#code .declared"))
    heading.classList.toggle("here", heading.dataset.line === place.line);
  for (const line of document.querySelectorAll("#code .line")) {
    const number = Number(line.firstElementChild.textContent);
    const isHere = number === Number(place.line);
    line.classList.toggle("running", number >= start && number < stop);
    line.toggleAttribute("data-near", isHere && !("isCurrent" in place));
    if (isHere && "isCurrent" in place) line.setAttribute("aria-current", "step");
    else line.removeAttribute("aria-current");
  }
}
