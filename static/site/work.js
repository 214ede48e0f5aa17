// The visitor's texts, which the browser keeps, and the code that the page's link has brought, if any.
//
// A link's code has a place of its own in the storage, so it never takes that of the visitor's work.

import { textIn } from "./code-links.js";
import { partsOfPage, ROOT, sceneCalled } from "./places.js";
import settings from "./settings.js";

const PREFIX = `ecstep:${ROOT.pathname}:`; // several sites may share a host
const unstored = new Map(); // what the storage has refused

async function readLink() {
  const { name, code } = partsOfPage(location);
  if (code === undefined) return {};
  if (sceneCalled(name)?.text === undefined)
    return { linkProblem: "This link has code for no Python scene." };
  try {
    return { link: { name, code, text: await textIn(code), isAllowed: false } };
  } catch (error) {
    return { linkProblem: `${error.message} This is the scene without it.` };
  }
}

export const { link = null, linkProblem = "" } = await readLink();

const ownKey = (name) => `${PREFIX}scene:${name}`;
// A link's code ends with a checksum of its text.
const keyOf = (name) =>
  link ? `${PREFIX}link:${name}:${link.code.length}:${link.code.slice(-24)}` : ownKey(name);

function read(key) {
  try {
    return unstored.has(key) ? unstored.get(key) : localStorage.getItem(key);
  } catch {
    return null;
  }
}

// Returns whether the text will survive a reload.
function write(key, text, isDefault) {
  try {
    if (isDefault) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    unstored.delete(key);
  } catch {
    if (isDefault) unstored.delete(key);
    else unstored.set(key, text);
  }
  return !unstored.has(key);
}

export const publishedText = (name) => sceneCalled(name)?.text;
export const startingText = (name) => (link?.name === name ? link.text : publishedText(name));
export const textOf = (name) => read(keyOf(name)) ?? startingText(name);
export const ownTextOf = (name) => read(ownKey(name));
export const keep = (name, text) =>
  link ? write(keyOf(name), text, text === startingText(name)) : keepAsOwn(name, text);
export const hasUnstoredWork = () => [...unstored.keys()].some((key) => key !== RUNNING);
export const editedScenes = () =>
  Object.keys(settings.scenes).filter(
    (name) => publishedText(name) !== undefined && ownTextOf(name) !== null,
  );

// The visitor's text hides the published one, so they are told when the site has brought a newer one.
const versionKey = (name) => `${PREFIX}version:${name}`;

export function keepAsOwn(name, text) {
  const isPublished = text === publishedText(name);
  if (isPublished || ownTextOf(name) === null)
    write(versionKey(name), sceneCalled(name).version, isPublished);
  return write(ownKey(name), text, isPublished);
}

export const isOutdated = (name) =>
  !link && ![null, sceneCalled(name)?.version].includes(read(versionKey(name)));

// A text that has brought the whole tab down must not do so again by itself after a reload.
const RUNNING = `${PREFIX}running`;
export const crashedIn = link ? null : read(RUNNING);
export const noteRunning = (name) => link || write(RUNNING, name, name === null);
addEventListener("pagehide", () => noteRunning(null));

export function onChangeInOtherTab(listener) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener());
}

addEventListener("beforeunload", (event) => hasUnstoredWork() && event.preventDefault());
