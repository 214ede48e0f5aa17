// A file of the visitor's, dropped on the page or chosen. It is kept in this browser, and sent nowhere.

import { linkTo, MOST_BYTES } from "./code-links.js";
import { ROOT } from "./places.js";
import settings from "./settings.js";

const MOST_MEGABYTES = 200; // the engine has 32 bits, and needs several times a file's size
// A file takes the place of the last one only once the engine has opened it.
const [UNTRIED, OPENED] = ["untried", "dropped"];
const files = new Map();

function inStore(mode, use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(`ecstep:${ROOT.pathname}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("files", mode);
      const request = use(transaction.objectStore("files"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

async function read(key) {
  if (!files.has(key)) {
    const stored = await inStore("readonly", (store) => store.get(key)).catch(() => null);
    if (!files.has(key)) files.set(key, stored);
  }
  return files.get(key);
}

// Returns whether it is stored.
function write(key, file) {
  files.set(key, file);
  return inStore("readwrite", (store) => store.put(file, key)).then(Boolean, () => false);
}

export const droppedFile = async () => (await read(UNTRIED)) ?? read(OPENED);
export const isUntried = (file) => file === files.get(UNTRIED);

export async function noteOutcome(file, hasOpened) {
  await Promise.all([isUntried(file) && write(UNTRIED, null), hasOpened && write(OPENED, file)]);
}

async function textIn(file) {
  const content = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(content);
  } catch {
    throw new Error("it is not UTF-8 text. Save it as UTF-8.");
  }
}

// What browsers and file managers add to the name of a second copy: " (1)", "-2", " copy", " - Copy (2)".
const COPY_MARKS = /^([\s_-]*(\(\d+\)|copy)|[\s-]+\d+)*$/;
const stemOf = (filename) => filename.normalize().toLowerCase().replace(/\.py$/, "");

// Any other file opens as the blank scene, which has the course's helpers too.
function sceneFor(filename) {
  const stem = stemOf(filename);
  const fitting = Object.entries(settings.scenes)
    .filter(([, scene]) => scene.text !== undefined)
    .map(([name, scene]) => ({ name, start: stemOf(scene.file) }))
    .filter(({ start }) => stem.startsWith(start) && COPY_MARKS.test(stem.slice(start.length)));
  return fitting.sort((one, other) => other.start.length - one.start.length)[0]?.name ?? settings.blank;
}

async function take(file, source, onData) {
  if (/\.py$/i.test(file.name)) {
    if (file.size > MOST_BYTES) throw new Error(`a scene may have ${MOST_BYTES / 1000} kB.`);
    // Code from a file is treated as code from a link: it is shown first.
    return location.assign(await linkTo(sceneFor(file.name), "", await textIn(file)));
  }
  if (file.size + (source?.size ?? 0) > MOST_MEGABYTES * 1e6)
    throw new Error(`a browser can take ${MOST_MEGABYTES} MB. The ecstep command opens larger files.`);
  const [content, kept] = await Promise.all([file, source ?? new Blob()].map((one) => one.arrayBuffer()));
  onData(await write(UNTRIED, { name: file.name, content, kept }));
}

// `onData` is called for a file that is no code, with whether it will survive leaving the page.
export function listenToFiles(onData, onProblem) {
  const open = ([...chosen]) => {
    const source = chosen.length === 2 ? chosen.find(({ name }) => name.endsWith(".source")) : undefined;
    const [file, another] = chosen.filter((one) => one !== source);
    if (another) onProblem("Drop one file at a time, or a trace with its .source file.");
    else if (file)
      take(file, source, onData).catch((error) => onProblem(`Cannot open ${file.name}: ${error.message}`));
  };
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener(
    "drop",
    (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      event.stopPropagation(); // or the editor would insert its text
      open(event.dataTransfer.files);
    },
    { capture: true },
  );
  const field = document.getElementById("file-field");
  document.getElementById("open-file").addEventListener("click", () => field.click());
  field.addEventListener("change", () => {
    open(field.files);
    field.value = "";
  });
}
