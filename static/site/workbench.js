// The panel around the editor: Run, Reset, Download and Share, the list of problems, and a link's question.

import { act } from "../shell/controls.js";
import { isStacked } from "../shell/fit.js";
import { setPlaying } from "../shell/player.js";
import { saveFile } from "../shell/save-file.js";
import { showStatus } from "../shell/status.js";
import { currentAddress, currentScene } from "./address.js";
import { linkTo } from "./code-links.js";
import { askToPersist, needsCopy, saveCopy } from "./copies.js";
import { listenToFiles } from "./dropped.js";
import { download } from "./offline.js";
import {
  addressOf,
  asset,
  isScene,
  pageOf,
  partsOfAddress,
  partsOfPage,
  ROOT,
  sceneCalled,
} from "./places.js";
import settings from "./settings.js";
import { isRunning, onReply, run, textInEngine } from "./socket.js";
import * as work from "./work.js";

const { link } = work;
const root = document.getElementById("debugger");
const panel = document.querySelector("[data-editor]");
const part = Object.fromEntries(
  [...document.querySelectorAll("[data-part]")].map((one) => [one.dataset.part, one]),
);
const UNSTORED = "This browser does not store your text. Download it before you leave.";

let editor = null;
let loading = null;
let name = null; // of the scene in the editor
let latest = {}; // the marks and the line of the engine's last reply
let shownMarks = "";

const isOpen = () => "editing" in root.dataset;
const isRun = () => work.textOf(name) === textInEngine(name) && (!link || link.isAllowed);
const isEdited = () => work.textOf(name) !== work.startingText(name);

// The open editor lists an error, so that no other panel need raise the alarm.
const listedError = () => isOpen() && latest.marks?.find(([, severity]) => severity === "error")?.[2];

function noteVerdict() {
  const verdict = root.querySelector("[data-verdict]")?.dataset.verdict;
  if (verdict && isRun() && !isRunning(name)) work.noteSolved(name, verdict === "solved");
}

// A verdict is about the text that was run. One that says what is wrong stays while the student mends that.
function coverOldVerdict() {
  const box = document.getElementById("exercise");
  if (isRunning(name)) box.dataset.cover = "Checking…";
  else if (listedError() && box.querySelector("[data-verdict=scene-failed]"))
    box.dataset.cover = "Not solved yet. Mend the error in the editor first.";
  else if (!isRun() && box.querySelector("[data-verdict=solved]"))
    box.dataset.cover = "The code has changed. Run it to check it.";
  else delete box.dataset.cover;
}

function listEarlier(earlier) {
  const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  const labels = earlier.map(({ time }) => `Replaced on ${when(time)}`);
  const [title, ...options] = part.earlier.options;
  part.earlier.hidden = !earlier.length;
  if (labels.join() !== options.map(({ text }) => text).join())
    part.earlier.replaceChildren(title, ...labels.map((label) => new Option(label)));
}

function showState() {
  const earlier = work.earlierTexts(name);
  const isAsking = Boolean(link && !link.isAllowed);
  let state = isEdited() ? "edited" : "";
  if (!isRun()) state = "not run yet";
  part.state.textContent = state;
  part.unstored.hidden = !work.hasUnstoredWork();
  part.unstored.textContent = UNSTORED;
  part.outdated.hidden = !(isEdited() && work.isOutdated(name));
  part.reset.textContent = !isEdited() && earlier.length ? "Undo reset" : "Reset";
  part.reset.disabled = !(isEdited() || earlier.length);
  part.uncopied.hidden = !needsCopy(name) || work.hasUnstoredWork();
  part.course.hidden = !sceneCalled(name)?.hasCourseFiles;
  part.old.hidden = !latest.isOldCode;
  part.question.hidden = !isAsking;
  part.run.hidden = isAsking;
  part.borrowed.hidden = !link || isAsking;
  part.toggle.disabled = isAsking;
  listEarlier(earlier);
  coverOldVerdict();
  root.toggleAttribute("data-error-listed", Boolean(listedError()));
}

function problemItem({ line, severity, message }) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: severity });
  const place = Object.assign(document.createElement("b"), { textContent: line ? `Line ${line}` : "Error" });
  const start = `${sceneCalled(name).file}:${line}: `;
  const [words] = message.slice(message.startsWith(start) ? start.length : 0).split("\n");
  button.append(place, ` ${words}`);
  button.title = message;
  button.addEventListener("click", () => line && editor.goToLine(line));
  return button;
}

// They belong to the text that was run. Once that is changed, the editor moves them along with their lines.
function showMarks() {
  if (!editor) return;
  editor.showStepLine(isRun() ? latest.line : 0);
  const marks = (latest.marks ?? []).map(([line, severity, message]) => ({
    line: Number(line),
    severity: ["error", "warning"].includes(severity) ? severity : "note",
    message: String(message),
  }));
  if (!isRun() || isRunning(name) || JSON.stringify(marks) === shownMarks) return;
  shownMarks = JSON.stringify(marks);
  editor.showMarks(marks.filter(({ line }) => line));
  part.problems.replaceChildren(...marks.filter(({ severity }) => severity !== "note").map(problemItem));
}

function onChange(text) {
  work.keep(name, text);
  noteVerdict();
  showState();
  askToPersist().then(showState);
}

function runText() {
  if (link && !link.isAllowed) return part.allow.focus();
  setPlaying(false);
  shownMarks = "";
  part.problems.replaceChildren();
  run(name, work.textOf(name));
  if (isStacked()) panel.scrollIntoView(); // the verdict and the tables follow it
  showState();
}

function fillEditor() {
  if (!editor || work.textOf(name) === undefined) return;
  editor.open(work.textOf(name));
  if (!link) editor.fold(); // a link's code is shown whole
  shownMarks = "";
  part.problems.replaceChildren();
  showMarks();
}

async function setOpen(open) {
  root.toggleAttribute("data-editing", open);
  part.toggle.setAttribute("aria-expanded", String(open));
  showState();
  dispatchEvent(new Event("resize"));
  if (!open) return;
  loading ??= import("./editor.js").then(({ createEditor }) => {
    editor = createEditor(part.text, { nonce: panel.dataset.nonce, onChange, onRun: runText });
    fillEditor();
    part.allow.disabled = false;
  });
  await loading.catch(() => showStatus("The editor could not be downloaded. Reload to try again.", true));
}

async function toggle() {
  if (panel.hidden || part.toggle.disabled) return;
  await setOpen(!isOpen());
  panel.scrollIntoView({ block: "nearest" }); // on a phone, it has moved to the top of the page or back
  if (isOpen() && matchMedia("(hover)").matches) editor?.focus();
}

function followScene() {
  if (name === currentScene()) return;
  [name, latest] = [currentScene(), {}];
  const scene = sceneCalled(name);
  panel.hidden = scene?.text === undefined;
  part.file.textContent = scene?.file ?? "";
  fillEditor();
  setOpen(!panel.hidden && Boolean(link || scene.isForEditing || work.ownTextOf(name) !== null));
}

function goBackTo(earlier) {
  work.goBackTo(name, earlier);
  editor?.replace(earlier.text);
  if (!link) editor?.fold();
  showState();
  runText();
}

const reset = () => goBackTo(isEdited() ? { text: work.startingText(name) } : work.earlierTexts(name)[0]);

function saveText() {
  saveCopy(name);
  showState();
}

async function saveCourse() {
  try {
    saveFile("course.zip", await download(asset("course.zip")), "application/zip");
  } catch {
    showStatus("The course's files could not be downloaded. Are you offline?", true);
  }
}

async function share() {
  try {
    part.url.value = await linkTo(name, partsOfAddress(currentAddress()).view, work.textOf(name));
  } catch (error) {
    return showStatus(`${error.message} Download the file instead.`, true);
  }
  part.copied.textContent = "";
  part.sharing.showModal();
  part.url.select();
  const isCopied = await navigator.clipboard?.writeText(part.url.value).then(() => true, String);
  part.copied.textContent = isCopied === true ? "It is copied to the clipboard." : "Copy it from here.";
}

function keepAsOwn() {
  const [text, own] = [work.textOf(name), work.ownTextOf(name)];
  const question = `This takes the place of your own version of ${sceneCalled(name).file}. Go on?`;
  if (own !== null && own !== text && !confirm(question)) return;
  if (work.adopt(name, text)) location.assign(pageOf(name, partsOfAddress(currentAddress()).view));
  else showStatus(UNSTORED, true);
}

// Another scene opens in this page, so that the engine need not start again.
function followLink(event) {
  const anchor = event.target.closest("#debugger a[href]");
  if (!anchor || link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const target = partsOfPage(new URL(anchor.href));
  const isOtherView = anchor.href.startsWith(ROOT.href) && !anchor.getAttribute("href").startsWith("#");
  if (!isOtherView || !isScene(target.name) || target.code !== undefined) return;
  event.preventDefault();
  anchor.blur();
  anchor.closest(".picker")?.removeAttribute("open");
  act({ do: "open", address: addressOf(target.name, target.view) }, { jump: true });
}

function openDropped(isKept) {
  if (!link) act({ do: "open", address: addressOf(settings.dropped) }, { jump: true });
  else if (isKept) location.assign(pageOf(settings.dropped));
  else showStatus("This browser cannot store the file. Open any lesson, and drop the file there.", true);
}

function onKey(event) {
  const isModified = event.ctrlKey || event.metaKey;
  if (panel.hidden || document.querySelector("dialog[open]") || event.altKey) return;
  if (event.key === "Enter" && isModified) runText();
  else if (event.key === "e" && !isModified && !event.target.matches("input, select")) toggle();
  else return;
  event.preventDefault();
}

const CLICKS = {
  toggle,
  run: runText,
  reset,
  download: saveText,
  copy: saveText,
  course: saveCourse,
  share,
  keep: keepAsOwn,
};
for (const [key, listener] of Object.entries(CLICKS)) part[key].addEventListener("click", listener);
part.allow.addEventListener("click", () => {
  link.isAllowed = true;
  runText();
});
part.earlier.addEventListener("change", () => {
  const chosen = work.earlierTexts(name)[part.earlier.selectedIndex - 1];
  part.earlier.selectedIndex = 0;
  goBackTo(chosen);
});
part.text.addEventListener("keydown", (event) => event.stopPropagation()); // typing must not step
document.addEventListener("keydown", onKey);
document.addEventListener("click", followLink);
listenToFiles(openDropped, (problem) => showStatus(problem, true));
work.onChangeInOtherTab(() => {
  const text = work.textOf(name);
  if (editor && text !== undefined && text !== editor.text()) editor.replace(text);
  showState();
});
onReply((reply) => {
  followScene();
  if (Array.isArray(reply.marks)) latest = reply;
  if (listedError() && document.getElementById("status").textContent.includes(listedError())) showStatus("");
  noteVerdict();
  showState();
  showMarks();
});
followScene();
if (isEdited() || work.editedScenes().length) askToPersist().then(showState);
if (link) part.own.href = pageOf(name);
