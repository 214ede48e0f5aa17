// Puts the engine's HTML into the page.
//
// A scene runs in the interpreter that renders the panels, and so can forge them. Whatever could run a
// script, load something or leave the site is taken out first.

import DOMPurify from "dompurify";
import { morphPanels } from "../shell/prerendered.js";
import { isScene, partsOfPage, ROOT } from "./places.js";
import settings from "./settings.js";

const root = document.getElementById("debugger");
const NAMES = new Set(document.querySelector("[data-panels]").dataset.panels.split(" "));
const shown = new Map();

const OPTIONS = {
  ALLOWED_TAGS:
    `a article b blockquote br button canvas caption code data datalist dd del details div dl dt em
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr i input kbd label li mark nav ol optgroup option
    output p pre progress s section select small span strong sub summary sup table tbody td tfoot th thead time tr
    u ul var svg circle defs g line path pattern polygon polyline rect text title`.split(/\s+/),
  ADD_ATTR: ["hx-morph-skip", "hx-morph-skip-children", "hx-get", "hx-trigger", "hx-target", "form"],
  FORBID_ATTR: [
    "style",
    "action",
    "method",
    "src",
    "srcset",
    "background",
    "download",
    "xlink:href",
    "nonce",
  ],
  SANITIZE_DOM: false, // it would take out fields called "name". Below, only fields keep their names.
};
const HTMX = {
  "hx-get": /^\/fragments\/growth\//,
  "hx-trigger": /^load$/,
  "hx-target": /^closest \.plots$/,
  "hx-morph-skip": /^$/,
  "hx-morph-skip-children": /^$/,
};

// A link may lead to another host only if it was published so, since then it carries nothing new.
function isAllowedLink(href) {
  if (/^https?:\/\/./.test(href))
    return Object.values(settings.scenes).some(({ text }) => text?.includes(`(${href})`));
  if (href.startsWith("#")) return true;
  const url = /^\.\.\/\.\.\/(scene\/[^/\\]+\/)?(#|$)/.test(href) && new URL(href, location);
  return url && (url.pathname === ROOT.pathname || isScene(partsOfPage(url).name));
}

function isAllowed(element, name, value) {
  if (name.includes("hx-")) return HTMX[name]?.test(value) ?? false;
  if (name === "href") return element instanceof HTMLAnchorElement && isAllowedLink(value);
  return name !== "name" || !(element instanceof HTMLFormElement);
}

DOMPurify.addHook("uponSanitizeAttribute", (element, attribute) => {
  if (!isAllowed(element, attribute.attrName, attribute.attrValue)) attribute.keepAttr = false;
});
DOMPurify.setConfig(OPTIONS);

// htmx looks for these tags in the text, and an older browser leaves a < in an attribute as it is.
export const sanitised = (html) =>
  DOMPurify.sanitize(String(html)).replace(/<(?=\/?(hx-|head\b|body|html))/gi, "&lt;");

export function showPanels(panels) {
  const changed = Object.entries(panels).filter(
    ([name, html]) => NAMES.has(name) && shown.get(name) !== html,
  );
  for (const [name, html] of changed) shown.set(name, html);
  return morphPanels(changed.map(([name, html]) => [name, sanitised(html)]));
}

// The page's scripts handle a panel's forms, so none is ever sent.
root.addEventListener("submit", (event) => event.preventDefault());
