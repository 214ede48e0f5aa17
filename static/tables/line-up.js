// Puts each table of two compared runs at the same place on both sides, and scrolls the two together.

const stages = () => ["stage", "other-stage"].map((id) => document.getElementById(id));

// Each list of tables, with the part of an item that spells its type.
const LISTS = [
  [".tables", ".card", "header"],
  [".folded", "button", ":scope > span:last-child"],
];

function byType(list, item, type) {
  const found = new Map();
  for (const one of list.querySelectorAll(`:scope > ${item}`)) {
    if (getComputedStyle(one).display === "none") continue;
    let key = one.querySelector(type)?.textContent;
    while (found.has(key)) key += "'";
    found.set(key, one);
  }
  return found;
}

// The left keeps its order, and what only the right has follows its neighbour there.
function merged(ours, theirs) {
  const keys = [...ours];
  let place = 0;
  for (const key of theirs) {
    if (!keys.includes(key)) keys.splice(place, 0, key);
    place = keys.indexOf(key) + 1;
  }
  return keys;
}

function gapIn(list) {
  return list.appendChild(Object.assign(document.createElement("div"), { className: "line-up" }));
}

// Returns the pairs that stand side by side. A table that one side lacks has a gap there.
function pairUp([selector, item, type]) {
  const lists = stages().map((stage) => stage.querySelector(selector));
  if (lists.includes(null)) return [];
  const sides = lists.map((list) => byType(list, item, type));
  return merged(...sides.map((side) => side.keys())).map((key, place) => {
    const pair = sides.map((side, n) => side.get(key) ?? gapIn(lists[n]));
    for (const one of pair) one.style.order = place;
    return pair;
  });
}

const isGap = (one) => one.className === "line-up";

// All is measured before anything is set, which takes one layout.
function equalise(pairs) {
  const sizeOf = (one) => (isGap(one) ? { width: 0, height: 0 } : one.getBoundingClientRect());
  const measured = pairs.map((pair) =>
    pair.map((one) => [one, sizeOf(one), Number.parseFloat(getComputedStyle(one).fontSize)]),
  );
  for (const pair of measured) {
    const [width, height] = ["width", "height"].map((name) =>
      Math.max(...pair.map(([, size]) => size[name])),
    );
    for (const [one, size, em] of pair) {
      const right = one.parentElement.matches(".folded") ? 0 : width - size.width;
      one.style.margin = `0 ${right / em}em ${(height - size.height) / em}em 0`;
    }
  }
}

// A heading, a pin or a message may push one side down.
function level(selector) {
  const both = stages().map((stage) => [stage.querySelector(selector), stage.scrollTop]);
  if (both.some(([one]) => !one?.offsetParent)) return;
  const tops = both.map(([one, scrolled]) => one.getBoundingClientRect().top + scrolled);
  const [[upper], gap] = [both[tops[0] < tops[1] ? 0 : 1], Math.abs(tops[0] - tops[1])];
  upper.style.marginTop = `${Number.parseFloat(getComputedStyle(upper).marginTop) + gap}px`;
}

function forget() {
  for (const one of document.querySelectorAll(".stage :is(.tables, .folded)")) {
    for (const gap of one.querySelectorAll(".line-up")) gap.remove();
    for (const styled of [one, ...one.querySelectorAll(":scope > [style*=order]")]) {
      styled.style.order = styled.style.margin = "";
    }
  }
}

function areSideBySide() {
  const [own, other] = stages();
  return other?.offsetParent && other.getBoundingClientRect().left >= own.getBoundingClientRect().right - 1;
}

let isLinedUp = false;

// `fit` zooms the cards, for which the gaps must be there.
export function lineUp(fit) {
  if (isLinedUp) forget();
  isLinedUp = Boolean(areSideBySide());
  if (!isLinedUp) return fit();
  const pairs = LISTS.flatMap(pairUp);
  equalise(pairs);
  fit();
  equalise(pairs);
  for (const [selector] of LISTS) level(selector);
}

// The right starts from where the left is, and leaves that only to show its own action.
export function scrollTogether(follow) {
  follow();
  const [own, other] = stages();
  if (!isLinedUp || own.scrollTop === other.scrollTop) return;
  other.scrollTop = own.scrollTop;
  follow();
}

document.addEventListener(
  "scroll",
  ({ target }) => {
    if (!isLinedUp || !target.matches?.(".stage:is(:hover, :focus)")) return;
    for (const stage of stages()) stage?.scrollTo(stage.scrollLeft, target.scrollTop);
  },
  { capture: true, passive: true },
);
