// Where the site's files and scenes are. It may lie under any path.

import settings from "./settings.js";

export const ROOT = new URL("../../", import.meta.url);
export const asset = (name) => new URL(`../${name}`, import.meta.url);
export const CODE = "scene-code"; // in a link. No parameter of a scene can have this name.

export const sceneCalled = (name) => (Object.hasOwn(settings.scenes, name) ? settings.scenes[name] : null);
export const isScene = (name) => name === settings.dropped || sceneCalled(name) !== null;
export const pageOf = (name, view = "") =>
  new URL(`scene/${encodeURIComponent(name)}/${view && `#${view}`}`, ROOT);

// The engine knows a view as /scene/NAME?VIEW, as the server does.
export const addressOf = (name, view = "") => `/scene/${encodeURIComponent(name)}${view && `?${view}`}`;

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function partsOfAddress(address) {
  const [, name = "", view = ""] = /^\/scene\/([^?]*)(?:\?(.*))?$/s.exec(address) ?? [];
  return { name: decoded(name), view };
}

// On its way through mail or a chat, a link may be escaped as a whole, or as HTML.
function pairsIn(fragment) {
  const plain = fragment.includes("=") || !/%3D/i.test(fragment) ? fragment : decoded(fragment);
  return plain.split(/&(?:amp;)*/);
}

// The code may have been wrapped and quoted, and what follows its last z is the rest of someone's sentence.
const codeIn = (value) => /^[\w-]*z/.exec(decoded(value).replace(/[\s>\u00ad\u200b]/g, ""))?.[0] ?? "";

export function partsOfPage(url) {
  const [folder, name = ""] = url.pathname.slice(ROOT.pathname.length).split("/");
  const pairs = pairsIn(url.hash.slice(1));
  const code = pairs.find((pair) => pair.startsWith(`${CODE}=`));
  return {
    name: folder === "scene" ? decoded(name) : "",
    view: pairs.filter((pair) => pair !== code).join("&"),
    code: code && codeIn(code.slice(CODE.length + 1)),
  };
}
