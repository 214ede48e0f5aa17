// The visitor's texts, which the browser keeps, and the code that the page's link has brought, if any.
//
// A link's code has a place of its own in the storage, so it never takes that of the visitor's work.

import { recall, remember } from "../shell/stored.js";
import { textIn } from "./code-links.js";
import { partsOfPage, ROOT, sceneCalled } from "./places.js";
import settings from "./settings.js";

const PREFIX = `ecstep:${ROOT.pathname}:`; // several sites may share a host
const MOST_EARLIER = 20;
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

// What is stored about a text, beside the text itself.
const keyAbout = (topic, key) => `${PREFIX}${topic}:${key.slice(PREFIX.length)}`;

function writeText(key, text, isDefault) {
  for (const topic of ["copied", "solved"]) write(keyAbout(topic, key), null, true);
  return write(key, text, isDefault);
}

export const isCopied = (name) => read(keyAbout("copied", keyOf(name))) !== null;
export const noteCopied = (name) => write(keyAbout("copied", keyOf(name)), "yes", read(keyOf(name)) === null);

// A full storage loses only the mark, which is no work.
export const isSolved = (name) => recall("localStorage", keyAbout("solved", ownKey(name))) === true;
export function noteSolved(name, solved) {
  if (!link && solved !== isSolved(name)) remember("localStorage", keyAbout("solved", ownKey(name)), solved);
}

export const publishedText = (name) => sceneCalled(name)?.text;
export const startingText = (name) => (link?.name === name ? link.text : publishedText(name));
export const textOf = (name) => read(keyOf(name)) ?? startingText(name);
export const ownTextOf = (name) => read(ownKey(name));
export const keep = (name, text) =>
  link ? writeText(keyOf(name), text, text === startingText(name)) : keepAsOwn(name, text);
export const hasUnstoredWork = () => [...unstored.keys()].some((key) => key !== RUNNING);
export const editedScenes = () =>
  Object.keys(settings.scenes).filter(
    (name) => publishedText(name) !== undefined && ownTextOf(name) !== null,
  );

// The visitor's text hides the published one, so they are told when the site has brought a newer one.
const versionKey = (name) => `${PREFIX}version:${name}`;

function keepAsOwn(name, text) {
  const isPublished = text === publishedText(name);
  if (isPublished || ownTextOf(name) === null)
    write(versionKey(name), sceneCalled(name).version, isPublished);
  return writeText(ownKey(name), text, isPublished);
}

export const isOutdated = (name) =>
  !link && ![null, sceneCalled(name)?.version].includes(read(versionKey(name)));

// A text that is replaced as a whole, as by Reset, is set aside. Each is {text, version, time}, newest first.
const earlierUnder = (key) => JSON.parse(read(keyAbout("earlier", key)) ?? "[]");
export const earlierTexts = (name) => earlierUnder(keyOf(name)).filter(({ text }) => text !== textOf(name));

// The old text is stored second, so that it can have the room that the replacement has freed.
function replacing(name, key, replace) {
  const old = { text: read(key), version: read(versionKey(name)), time: Date.now() };
  const isStored = replace();
  if (old.text === null) return isStored;
  const others = earlierUnder(key).filter(({ text }) => text !== old.text);
  return write(keyAbout("earlier", key), JSON.stringify([old, ...others].slice(0, MOST_EARLIER))) && isStored;
}

export function goBackTo(name, { text, version }) {
  replacing(name, keyOf(name), () => keep(name, text));
  if (!link && version) write(versionKey(name), version);
}

export const adopt = (name, text) => replacing(name, ownKey(name), () => keepAsOwn(name, text));

// A text that has brought the whole tab down must not do so again by itself after a reload.
const RUNNING = `${PREFIX}running`;
export const crashedIn = link ? null : read(RUNNING);
export const noteRunning = (name) => link || write(RUNNING, name, name === null);
addEventListener("pagehide", () => noteRunning(null));

export function onChangeInOtherTab(listener) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener());
}

addEventListener("beforeunload", (event) => hasUnstoredWork() && event.preventDefault());
