// Offers names while one types in a field with `data-completes`. The field becomes an ARIA combobox.

const MOST_OFFERS = 8;
const GAP = 4;
const list = Object.assign(document.createElement("div"), {
  id: "completions",
  role: "listbox",
  hidden: true,
});
let known = { text: "", ids: [], fields: [], entities: [] };
let open = null; // the field, where the word starts, the offers, and which of them is chosen

const folded = (text) => text.normalize("NFC").toLowerCase();
const offer = ([text, note, hue]) => ({ text, note, hue });

function names() {
  const text = document.getElementById("known-names").textContent.trim();
  if (text !== known.text) known = { text, ids: [], fields: [], entities: [], ...JSON.parse(text || "{}") };
  return known;
}

// Returns the word before the caret, and all that could stand there.
function expected(takes, before) {
  const { ids, fields, entities } = names();
  const someone = () => entities.map((name) => offer([name, "entity"]));
  if (takes === "entity") return [before, someone()];
  const target = /(?:\([^(),]*,|\sfor\s)\s*([^(),]*)$/.exec(before);
  if (target) return [target[1], someone()];
  const value = /([^\s,]+?)\s*[<>!=]?[<>=]\s*([^\s,<>=]*)$/.exec(before);
  if (value) {
    const [, type, hue, constants = []] = fields.find(([label]) => label === value[1]) ?? [];
    const all = type === "entity" ? [offer(["none", "no entity"]), ...someone()] : [];
    return [value[2], [...all, ...constants.map((name) => offer([name, type, hue]))]];
  }
  const word = /[^\s,()!?|]*$/.exec(before)[0];
  if (before.endsWith(`(${word}`))
    return [word, ids.filter(([, role]) => role === "relationship").map(offer)];
  const terms = ids.map(([name, role, hue]) => [role === "relationship" ? `(${name}, *)` : name, role, hue]);
  const all = { ids: terms, query: [...terms, ...fields] }[takes] ?? fields;
  return [word, word ? all.map(offer) : []];
}

// Names that start with the word come first, then those with a part that does, then those that hold it.
function best(word, all) {
  const wanted = folded(word);
  const rank = ({ text }) => {
    const name = folded(text).replace(/^\(/, "");
    if (name.startsWith(wanted)) return name.includes(".", wanted.length) ? 1 : 0;
    return name.includes(`.${wanted}`) ? 2 : name.includes(wanted) ? 3 : -1;
  };
  const ranked = all.map((one) => [rank(one), one]).filter(([place]) => place >= 0);
  const offers = ranked.sort(([a], [b]) => a - b).map(([, one]) => one);
  return offers.length === 1 && offers[0].text === word ? [] : offers.slice(0, MOST_OFFERS);
}

// A morph takes these off again.
function mark(field) {
  if (!field?.matches("[data-completes]")) return;
  const isOpen = open?.field === field;
  Object.assign(field, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: String(isOpen) });
  field.setAttribute("aria-controls", list.id);
  if (isOpen && open.chosen >= 0) field.setAttribute("aria-activedescendant", `completion-${open.chosen}`);
  else field.removeAttribute("aria-activedescendant");
}

function close() {
  const field = open?.field;
  [open, list.hidden] = [null, true];
  mark(field);
}

function optionOf({ text, note, hue }, position) {
  const option = Object.assign(document.createElement("div"), {
    id: `completion-${position}`,
    role: "option",
    ariaSelected: String(position === open.chosen),
    className: hue ?? "",
  });
  const part = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  option.append(part("span", text), " ", part("small", note));
  return option;
}

function show() {
  list.replaceChildren(...open.offers.map(optionOf));
  list.hidden = false;
  const { left, top, bottom, width } = open.field.getBoundingClientRect();
  list.style.minWidth = `${Math.min(width, 320)}px`;
  const isAbove = bottom + list.offsetHeight > innerHeight && top > innerHeight - bottom;
  list.style.left = `${Math.max(Math.min(left, innerWidth - list.offsetWidth - GAP), 0)}px`;
  list.style.top = `${isAbove ? top - list.offsetHeight - GAP : bottom + GAP}px`;
  mark(open.field);
}

function suggest(field) {
  const [word, all] = expected(field.dataset.completes, field.value.slice(0, field.selectionStart));
  const offers = best(word, all);
  if (!offers.length) return close();
  open = { field, start: field.selectionStart - word.length, offers, chosen: -1 };
  show();
}

function accept(position) {
  const { field, start, offers } = open;
  const isWhole = ["entity", "field"].includes(field.dataset.completes);
  const rest = /^[^\s,()<>=!|]*/.exec(field.value.slice(field.selectionStart))[0];
  field.setSelectionRange(start, isWhole ? field.value.length : field.selectionStart + rest.length);
  document.execCommand("insertText", false, offers[position].text); // as if typed: it can be undone, and is a change
  close();
  if (isWhole && !field.form) field.blur();
}

// Until an offer is chosen with the arrows, Enter and Tab do what they always do.
function onKey(event) {
  const { key, target } = event;
  if (!target.matches("[data-completes]") || event.isComposing) return;
  if (key === "ArrowDown" || key === "ArrowUp") {
    if (!open) suggest(target);
    if (!open) return;
    const count = open.offers.length;
    open.chosen =
      key === "ArrowDown" ? (open.chosen + 1) % count : (Math.max(open.chosen, 0) + count - 1) % count;
    show();
  } else if (open && key === "Escape") close();
  else if (open?.chosen >= 0 && (key === "Enter" || key === "Tab")) accept(open.chosen);
  else return ["Enter", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key) && close();
  event.preventDefault();
  event.stopPropagation();
}

export function listenToTyping() {
  list.ariaLabel = "Names";
  document.body.append(list);
  document.addEventListener("keydown", onKey, true);
  document.addEventListener("input", ({ target }) => {
    if (target.matches("[data-completes]")) target.value ? suggest(target) : close();
  });
  document.addEventListener("focusin", ({ target }) => mark(target));
  document.addEventListener("focusout", close);
  document.addEventListener("htmx:after:swap", () => mark(document.activeElement));
  document.addEventListener("scroll", () => open && show(), true);
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // the field keeps the focus
    const option = event.target.closest("[role=option]");
    if (option) accept([...list.children].indexOf(option));
  });
}
