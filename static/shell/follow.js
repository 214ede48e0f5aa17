// Scrolls each panel just enough to keep the action in view.

import { isStacked } from "./fit.js";

function shift(start, end, from, to, margin) {
  const slack = Math.max(0, Math.min(margin, (to - from - (end - start)) / 2));
  if (start < from + slack) return start - from - slack;
  return end > to - slack ? Math.min(end - to + slack, start - from) : 0;
}

// Without its scrollbars.
function insideOf(panel) {
  const { left, top } = panel.getBoundingClientRect();
  return new DOMRect(left, top, panel.clientWidth, panel.clientHeight);
}

// How much of a panel's top and left edge a card's heads and names cover, where those stay in view.
function coverOf(target) {
  const heads = target.closest("[data-program] .row")?.parentElement.querySelector(".heads");
  const name = heads && target.matches(".cell") && heads.firstElementChild;
  return [heads?.offsetHeight ?? 0, name ? name.offsetWidth : 0];
}

function reveal(panel, target, margin) {
  if (!target) return;
  const outer = insideOf(panel);
  const inner = target.getBoundingClientRect();
  const [above, beside] = coverOf(target);
  panel.scrollTop += shift(inner.top, inner.bottom, outer.top + above, outer.bottom, margin);
  // A program's card keeps its names in view, so it can stay at the columns that the viewer has scrolled to.
  if (inner.width > outer.width && target.matches("[data-program] :is(.card, .row)")) return;
  panel.scrollLeft += shift(inner.left, inner.right, outer.left + beside, outer.right, margin);
}

// A card may be wider than its panel.
function revealWrittenColumn(stage) {
  const cell = stage.querySelector(".card .changed")?.getBoundingClientRect();
  if (!cell) return;
  const { left, right } = stage.getBoundingClientRect();
  stage.scrollLeft += shift(cell.left, cell.right, left, right, 16);
}

const FOLLOWED = [
  [".source", ["[aria-current]", "[data-near]"], 60],
  [".source.of-game", ["[aria-current]", "[data-near]"], 200], // the rest of its function lies below
  [".variables", [".scope:last-of-type .changed", ".changed"], 4],
  ["#timeline", ["[aria-current]"], 110],
  [
    ".stage",
    [
      ":scope > .cycle",
      ".failure:not(.unstable, .later)",
      ".map:has(.opener) ~ .card.opened",
      ".found",
      ".card.opened",
      ".card.old",
      ".observed",
      ".cursor",
      ".focus",
      ".subject",
    ],
    16,
  ],
  [".stage:has([data-compact]), #world:has(> *) ~ .stage, [data-program] .stage", [".changed"], 16],
  ["#pins", [".card .changed", ".cursor", ".focus"], 8],
  [".commands", [".new", ".applying", ".queue-title.active", ".waiting"], 30],
  ["#causes .chain", ["[aria-current]"], 10],
  ["#happenings", ["[aria-current]"], 30],
  ["#tool", ["[aria-current]"], 30],
  [".entries", ["[aria-current]"], 10],
];

const IDS = { steps: "log", plots: "costs" };
let lastPlace = "";
let lastTab = "";
let lastStop = "";
const lastKeys = {};
let lastFailure;

// The table that has just been opened from the map, or else the row that a search has just found.
function newlyOpened() {
  const changed = [".card.opened", ".found"].map((selector) => {
    const element = document.querySelector(`#stage ${selector}`);
    const isNew = element?.dataset.key !== lastKeys[selector];
    lastKeys[selector] = element?.dataset.key;
    return isNew && element;
  });
  return changed.find(Boolean);
}

// On a phone, what a question is about stands at the top of the panels, ending with the tables and the world.
function revealQuestion(floor) {
  const { top } = document.querySelector("main").getBoundingClientRect();
  const { bottom } = document.querySelector(".middle").getBoundingClientRect();
  scrollBy(0, Math.min(top - 4, Math.max(bottom - floor, -scrollY)));
}

// On a phone the page scrolls too: to what a tour points at, to a tool, table or row that has been
// opened, or to the action if the tables are in view.
function revealOnPage() {
  const { stop, look } = document.querySelector(".tour-step")?.dataset ?? {};
  const place = `${document.title} ${stop} ${document.querySelector("[data-step]")?.dataset.step}`;
  const tab = document.querySelector(".tool-body")?.id ?? "";
  if (!document.getElementById("stage").offsetHeight) return; // a follower's page, not yet shown
  const isNew = (lastPlace || look) && (place !== lastPlace || tab !== lastTab);
  const isAsked = place !== lastPlace && document.querySelector('[data-tour="question"]') !== null;
  const isNewTool = tab && tab !== lastTab && !["tool-compare", "tool-report"].includes(tab);
  [lastPlace, lastTab] = [place, tab];
  const opened = newlyOpened();
  if (!(isNew || opened || isAsked) || !isStacked()) return;
  const floor = document.querySelector("#debugger > footer").getBoundingClientRect().top;
  const stage = document.getElementById("stage");
  if (isAsked) return revealQuestion(floor);
  const { top, bottom } = stage.getBoundingClientRect();
  const isWatched = look === "tables" || (top < floor && bottom > floor / 2);
  const action = isWatched && stage.querySelector(":scope > .cycle, .cursor, .subject, .focus, .visited");
  const isTool = isNewTool || tab === `tool-${look}`;
  const sight = document.querySelector(isTool ? ".notes" : `#${IDS[look] ?? look}:not(#tables, footer *)`);
  const pointedAt = isNew && (sight || action || (look === "tables" && stage));
  const box = ((!isNewTool && opened) || pointedAt || opened)?.getBoundingClientRect();
  if (box) scrollBy(0, shift(box.top, box.bottom, 0, floor, 16));
}

// Plots arrive after their stop, and take more room than the note that they are being measured.
export function revealPlots() {
  if (document.getElementById("debugger").dataset.sight !== "plots") return;
  lastPlace = "";
  revealOnPage();
}

// Shows the whole of the running system, or else fills the panel with it. Returns whether that shows the current line.
function revealSystem() {
  const source = document.querySelector(".source");
  const heading = source?.querySelector(".declared.here"); // a game's function is read from its top
  if (heading) {
    source.scrollTop += heading.getBoundingClientRect().top - source.getBoundingClientRect().top;
    return true;
  }
  const lines = source?.querySelectorAll(".running") ?? [];
  if (!lines.length) return false;
  const [{ top }, { bottom }] = [lines[0], lines[lines.length - 1]].map((one) => one.getBoundingClientRect());
  const outer = insideOf(source);
  if (bottom - top > outer.height) {
    const line = source.querySelector(".running[aria-current]")?.getBoundingClientRect();
    if (!line) return false;
    const [least, most] = [top - outer.top, bottom - outer.bottom + 4];
    const wanted = shift(line.top, line.bottom, outer.top, outer.bottom, 60);
    source.scrollTop += Math.min(Math.max(wanted, least), most);
    return true;
  }
  source.scrollTop += shift(top, bottom, outer.top, outer.bottom, 30);
  return source.querySelector(".running[aria-current]") !== null;
}

// On a projector, half a line of code is only noise.
function hideCutLines() {
  const source = document.querySelector("[data-present] .source");
  if (!source) return;
  const { top, bottom } = source.getBoundingClientRect();
  const boxes = [...source.children].map((line) => [line, line.getBoundingClientRect()]);
  for (const [line, box] of boxes) {
    const isCut = box.height < bottom - top && (box.top < top - 1 || box.bottom > bottom + 1);
    line.toggleAttribute("data-cut", isCut);
  }
}
document.getElementById("code").addEventListener("scroll", hideCutLines, { capture: true });

// A stop looks the same, whichever came before it.
function forgetScrollAtNewStop() {
  const stop = document.querySelector(".tour-step:not(.away)")?.dataset.stop;
  const isNew = stop && `${document.title} ${stop}` !== lastStop;
  lastStop = `${document.title} ${stop}`;
  if (isNew) for (const panel of document.querySelectorAll(".stage, .commands")) panel.scrollTo(0, 0);
}

export function followAction() {
  forgetScrollAtNewStop();
  const isCodeInView = revealSystem();
  for (const [selector, targets, margin] of FOLLOWED) {
    if (selector === ".source" && isCodeInView) continue;
    for (const panel of document.querySelectorAll(selector)) {
      reveal(panel, targets.map((target) => panel.querySelector(target)).find(Boolean), margin);
    }
  }
  for (const stage of document.querySelectorAll(".stage")) revealWrittenColumn(stage);
  hideCutLines();
  revealOnPage();
  // An error that lies ahead is brought into view once, and then the action is followed again.
  const failure = document.getElementById("later-failure");
  if (failure?.textContent !== lastFailure) failure?.scrollIntoView({ block: "nearest" });
  lastFailure = failure?.textContent;
}
