// A program's workbench: the panels leave the stage for panes that the user sizes, folds and maximises.

import { ARRANGEMENTS, PANES } from "./arrangements.js";
import { splitter } from "./splitter.js";
import { recall, remember } from "./stored.js";

const STORED = "ecstep-layout";
const PHONE = matchMedia("(max-width: 800px), (max-height: 480px)");
const NARROW = matchMedia("(max-width: 1180px)");
const LARGE = matchMedia("(min-width: 1700px) and (min-height: 850px)");
const SIGHTS = { memory: "tables", plots: "costs", notes: "tools" }; // what a tour calls a pane
const html = document.documentElement;
const root = document.getElementById("debugger");
const bench = document.getElementById("bench");
const reset = document.getElementById("reset-layout");

const stored = recall("localStorage", STORED);
let chosen = { shares: { ...stored?.shares }, folded: { ...stored?.folded } };
let arrangement = "";
let maximised = "";
let tree = null;
let rearrange = () => {};
const homes = new Map(); // for each panel in a pane, what holds its place on the stage

export const isBench = () => arrangement !== "";

function wantedArrangement() {
  // Code that has not run yet is shown alone.
  if (!html.hasAttribute("data-program") || PHONE.matches || root.matches("[data-stale][data-editing]"))
    return "";
  if (root.matches(".report-only")) return "report";
  if (document.getElementById("other-stage")) return NARROW.matches ? "narrow comparison" : "comparison";
  if (NARROW.matches) return "narrow";
  if (root.matches("[data-editing]")) return "editing";
  if (root.querySelector("#code > .system-list")) return "no source";
  return LARGE.matches ? "large" : "wide";
}

const keyOf = (part) => `${arrangement}: ${part.name}`;
const shareOf = (part) => (chosen.shares[keyOf(part)] > 0 ? Number(chosen.shares[keyOf(part)]) : part.share);
const panesOf = (part) => part.parts?.flatMap(panesOf) ?? [part];
const titleOf = (part) => PANES[panesOf(part).find((one) => one.state !== "gone").name][0];

function keep() {
  remember("localStorage", STORED, chosen);
  rearrange();
}

function divide(first, second, fraction) {
  const both = shareOf(first) + shareOf(second);
  const share = both * (fraction ?? first.share / (first.share + second.share));
  Object.assign(chosen.shares, { [keyOf(first)]: share, [keyOf(second)]: both - share });
  show(tree);
}

function buildPane(part) {
  const [title, selector] = PANES[part.name];
  const element = document.getElementById("pane").content.firstElementChild.cloneNode(true);
  const [bar, body] = element.children;
  element.dataset.pane = part.name;
  bar.querySelector("b").textContent = title;
  for (const button of bar.querySelectorAll("button")) button.ariaLabel = `${button.title} ${title}`;
  for (const panel of root.querySelectorAll(selector)) {
    homes.set(panel, new Comment());
    panel.replaceWith(homes.get(panel));
    body.append(panel);
  }
  return { ...part, element, body };
}

function build(plan) {
  if (!plan.parts) return buildPane(plan);
  const element = document.createElement("div");
  element.className = `split ${plan.isRow ? "across" : "down"}`;
  const parts = plan.parts.map(build);
  for (const part of parts) {
    part.element.id = `pane-${part.name}`;
    part.bar = splitter({
      isRow: plan.isRow,
      pair: () => [part.element, part.next.element],
      move: (fraction) => divide(part, part.next, fraction),
      done: keep,
    });
    part.bar.setAttribute("aria-controls", part.element.id);
    element.append(part.element, part.bar);
  }
  return { ...plan, element, parts };
}

function rebuild() {
  const focused = document.activeElement;
  for (const [panel, home] of homes) home.replaceWith(panel);
  homes.clear();
  root.removeAttribute("data-world-large");
  html.toggleAttribute("data-bench", isBench());
  tree = isBench() ? build(ARRANGEMENTS[arrangement]) : null;
  bench.replaceChildren(...(tree ? [tree.element] : []));
  focused?.focus({ preventScroll: true });
}

const isPointedAt = ({ name }) => name === (SIGHTS[root.dataset.sight] ?? root.dataset.sight);

function stateOfPane(part) {
  if ([...part.body.children].every((panel) => getComputedStyle(panel).display === "none")) return "gone";
  if (part.name === maximised || isPointedAt(part)) return "open";
  if (chosen.folded[part.name]) return "folded";
  return part.body.querySelector(":scope > :only-child > [data-empty]") ? "empty" : "open";
}

// A row or column is as open as the most open of its parts.
function review(part) {
  const states = part.parts?.map(review) ?? [stateOfPane(part)];
  part.state = ["open", "empty", "folded", "gone"].find((state) => states.includes(state));
  return part.state;
}

// Writing the same value again would restyle the pane at each step.
function set(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

function show(part) {
  const isInView = (one) => !maximised || panesOf(one).some(({ name }) => name === maximised);
  set(part.element, "data-state", isInView(part) ? part.state : "gone");
  part.element.style.flexGrow = shareOf(part);
  if (!part.parts) {
    // Each engine has its own word for tables.
    if (part.name === "tables" && part.state === "folded")
      part.element.querySelector("b").textContent = part.body.querySelector("#heading h2")?.textContent;
    set(part.element.querySelector("[data-fold]"), "aria-expanded", part.state !== "folded");
    set(part.element.querySelector("[data-maximise]"), "aria-pressed", part.name === maximised);
    return;
  }
  // An empty pane gives up its height, but its column keeps its width.
  const sized = part.parts.filter(({ state }) => state === "open" || (part.isRow && state === "empty"));
  for (const one of part.parts) {
    show(one);
    one.next = sized.includes(one) && !maximised ? sized[sized.indexOf(one) + 1] : undefined;
    one.bar.toggleAttribute("hidden", !one.next);
    if (!one.next) continue;
    set(one.bar, "aria-label", `Between ${titleOf(one)} and ${titleOf(one.next)}`);
    set(one.bar, "aria-valuenow", Math.round((100 * shareOf(one)) / (shareOf(one) + shareOf(one.next))));
  }
}

// Returns whether the panels have other places.
export function layOutBench(isPresenting) {
  html.toggleAttribute("data-program", !isPresenting && root.querySelector("#title [data-program]") !== null);
  const before = arrangement;
  arrangement = wantedArrangement();
  if (arrangement !== before) rebuild();
  if (tree) {
    review(tree);
    const present = panesOf(tree).filter(({ state }) => state !== "gone");
    const isInTheWay = present.some((one) => isPointedAt(one) && one.name !== maximised);
    if (isInTheWay || !present.some(({ name }) => name === maximised)) maximised = "";
    show(tree);
  }
  return arrangement !== before;
}

function maximise(name) {
  maximised = maximised === name ? "" : name;
  rearrange();
}

function onClick({ target }) {
  const { pane, state } = target.closest(".pane-bar")?.parentElement.dataset ?? {};
  if (!pane) return;
  if (target.closest("[data-maximise]")) return maximise(pane);
  if (!target.closest("[data-fold]") && state !== "folded") return;
  chosen.folded[pane] = state !== "folded";
  maximised = "";
  keep();
}

export function listenToBench(onLayout) {
  rearrange = onLayout;
  bench.addEventListener("click", onClick);
  reset.addEventListener("click", () => {
    [chosen, maximised] = [{ shares: {}, folded: {} }, ""];
    keep();
  });
  document.addEventListener("keydown", ({ key, target, defaultPrevented }) => {
    const isTaken = defaultPrevented || target.closest("dialog, input, [contenteditable]");
    if (key === "Escape" && maximised && !isTaken) maximise("");
  });
  new MutationObserver(() => wantedArrangement() !== arrangement && rearrange()).observe(root, {
    attributeFilter: ["data-stale", "data-editing"],
  });
}
