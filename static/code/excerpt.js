// The code that a tour's question is about: the functions that it names, and the one that is running.

const all = (selector) => [...document.querySelectorAll(selector)];
const textOf = (line) => line?.textContent.slice(line.firstElementChild.textContent.length) ?? "";
const depthOf = (line) => textOf(line).search(/\S/);

// From its decorator to the end of its body. Only a function that the scene has registered has a badge.
function linesOf(name, lines) {
  const defines = (line) => line.querySelector(".badge") && textOf(line).includes(`def ${name}(`);
  const own = lines.findIndex(defines);
  if (own < 0) return [];
  const isAfter = (line, n) => n > own && depthOf(line) >= 0 && depthOf(line) <= depthOf(lines[own]);
  const end = lines.findIndex(isAfter);
  const isDecorated = /^\s*[@)]/.test(textOf(lines[own - 1]));
  const start = isDecorated ? lines.findLastIndex((line, n) => n < own && /^\s*@/.test(textOf(line))) : own;
  return lines.slice(start < 0 ? own : start, end < 0 ? undefined : end);
}

// Marks those lines, and the page if there are any. Where room is short, the styles hide all other lines.
export function markExcerpt() {
  const root = document.getElementById("debugger");
  for (const line of all("#code [data-asked]")) delete line.dataset.asked;
  const lines = root.dataset.tour === "question" ? all("#code .line") : [];
  const named = all(".tour-step .words code").flatMap((name) => linesOf(name.textContent, lines));
  const asked = lines.filter((line) => line.matches(".running") || named.includes(line));
  for (const line of asked) line.dataset.asked = "";
  root.toggleAttribute("data-excerpt", asked.length > 0);
}
