// Stands in for the socket in a site. The preview answers while the engine loads, and then the engine.

import { showStatus } from "../shell/status.js";
import { listenToVotes } from "../shell/votes.js";
import { currentAddress, currentScene, setAddress } from "./address.js";
import { droppedFile, isUntried, noteOutcome } from "./dropped.js";
import { startEngine } from "./engine.js";
import { sanitised, showPanels } from "./panels.js";
import { addressOf, isScene, pageOf, partsOfAddress, sceneCalled } from "./places.js";
import { previewReply } from "./preview.js";
import { showFailure, showLoading, showReady } from "./progress.js";
import settings from "./settings.js";
import { crashedIn, editedScenes, link, linkProblem, noteRunning, publishedText, textOf } from "./work.js";

const MOST_ACTIONS = 99; // the engine's limit, less one for opening
const STUCK_MS = 1000;
const NO_FILE = "Drop a recording, a trace or a flecs world on this page. It stays on this machine.";
const CRASHED = "The page broke down when this text last ran, so it waits until you press Run.";
const root = document.getElementById("debugger");

// The texts that the engine is to run. One that runs a link's code gets none of the visitor's own.
const saves = new Map((link ? [] : editedScenes()).map((name) => [name, { text: textOf(name) }]));
if (saves.has(crashedIn)) saves.get(crashedIn).refusal = CRASHED;
let unsent = new Set();
let unanswered = new Set(); // the scenes whose texts are in the request in flight
let waiting = [];
let inFlight = null;
let isPreviewing = false;
let engine = null;
let starting = null;
let isEngineInStep = false; // it has opened the view that the page shows
let failure = "";
let wantsLines = false;
let sentFile = null;
let fileOnTrial = null;
let heldNotice = linkProblem;
let receiving = Promise.resolve();
const listeners = [];

export const isBusy = () => inFlight !== null || isPreviewing || waiting.length > 0;
export const onReply = (listener) => listeners.push(listener);
export const textInEngine = (name) => saves.get(name)?.text ?? publishedText(name);
export const isRunning = (name) => unsent.has(name) || unanswered.has(name);

const isHeld = () => link !== null && !link.isAllowed;

// The options are those of ../socket.js.
export function send(action, { jump = false, replaces = false, once = false } = {}) {
  if (isHeld()) return;
  const isSame = (other) => JSON.stringify(other.action) === JSON.stringify(action);
  if (once && [...(inFlight ?? []), ...waiting].some(isSame)) return;
  if (replaces) waiting = waiting.filter((other) => other.action.do !== action.do);
  waiting.push({ action, jump });
  root.setAttribute("aria-busy", "true");
  queueMicrotask(flush);
}

export function run(name, text) {
  if (isHeld()) return;
  saves.set(name, { text });
  unsent.add(name);
  root.setAttribute("aria-busy", "true");
  if (!engine) root.dataset.stale = "";
  start();
  flush();
  setTimeout(replaceStuckEngine, STUCK_MS, performance.now());
}

// A text that waits behind an endless loop may be the fix for it.
function replaceStuckEngine(askedAt) {
  // For as long as the text has not been sent, all that runs is old code.
  if (engine?.isStuckSince(unsent.size ? performance.now() - STUCK_MS : askedAt)) {
    engine.end();
    forgetEngine();
    start();
  } else if (engine && unsent.size) setTimeout(replaceStuckEngine, STUCK_MS, askedAt);
}

async function show(reply, isJump = false) {
  const { name, view } = partsOfAddress(String(reply.address));
  if (isScene(name)) {
    if (link && name !== link.name) return location.assign(pageOf(name, view)); // with an engine of its own
    setAddress(addressOf(name, view), isJump);
    await showPanels(reply.panels ?? {});
    delete root.dataset.stale;
  }
  if (!reply.unasked) {
    showStatus(reply.error || heldNotice || reply.notice || "", Boolean(reply.error || heldNotice));
    heldNotice = "";
  }
  for (const listener of listeners) listener(reply);
}

async function answerFromPreview() {
  isPreviewing = true;
  while (waiting.length && !engine && !unsent.size) {
    const [{ action, jump }] = waiting;
    const name = action.do === "open" ? partsOfAddress(action.address).name : currentScene();
    const reply = textInEngine(name) === publishedText(name) && (await previewReply(action));
    if (!reply) break;
    waiting.shift();
    await show(reply, jump);
  }
  isPreviewing = false;
  if (engine) return flush();
  if (!waiting.length) return unsent.size || root.removeAttribute("aria-busy");
  if (!starting) fail(failure);
  else if (waiting[0].action.do === "open") root.dataset.stale = "";
  else showStatus("That needs the engine, and follows as soon as it has loaded.");
}

async function askEngine() {
  const asked = engine;
  inFlight = waiting.splice(0, MOST_ACTIONS);
  const actions = inFlight.map((entry) => entry.action);
  if (!isEngineInStep && actions[0]?.do !== "open")
    actions.unshift({ do: "open", address: currentAddress() });
  if (actions.some(({ address }) => partsOfAddress(address ?? "").name === settings.dropped)) {
    const file = await droppedFile();
    if (engine !== asked) return;
    if (!file) return take({ error: NO_FILE });
    if (file !== sentFile) engine.giveDropped(file);
    sentFile = file;
    if (isUntried(file)) fileOnTrial = file;
  }
  const names = [...(isEngineInStep ? unsent : saves.keys())];
  const texts = names.map((scene) => ({ scene, ...saves.get(scene) }));
  if (texts.length) noteRunning(currentScene());
  engine.request({ actions, saves: texts, afresh: !isEngineInStep, lines: wantsLines });
  [unanswered, unsent, isEngineInStep] = [new Set(names), new Set(), true];
}

function flush() {
  if (inFlight || isPreviewing || isHeld()) return;
  if (!engine) answerFromPreview();
  else if (waiting.length || unsent.size || !isEngineInStep) askEngine();
  else root.removeAttribute("aria-busy");
}

// The engine holds one file. If it has refused the new one, the one on the screen is opened again.
async function endTrial({ error }) {
  await noteOutcome(fileOnTrial, !error);
  fileOnTrial = null;
  if (!error || currentScene() !== settings.dropped || !(await droppedFile())) return;
  heldNotice = error;
  waiting.unshift({ action: { do: "open", address: currentAddress() } });
}

async function take(reply) {
  if (reply.progress) return inFlight && showStatus(`${reply.progress}…`);
  if (reply.unasked || "progress" in reply) return show({ ...reply, unasked: true });
  unanswered.clear();
  await show(
    reply,
    inFlight?.some((entry) => entry.jump),
  );
  const { name, view } = partsOfAddress(currentAddress());
  if (reply.error && !reply.address && !reply.marks && view) {
    // A link that is refused would leave an empty page, so its scene opens at the start.
    heldNotice = `${reply.error} This is the start of the scene instead.`;
    setAddress(addressOf(name));
    waiting.unshift({ action: { do: "open", address: currentAddress() } });
  }
  if (fileOnTrial) await endTrial(reply);
  [inFlight, wantsLines] = [null, false];
  noteRunning(null);
  showReady();
  if (reply.error === NO_FILE && !waiting.length) root.removeAttribute("aria-busy");
  else flush();
}

function forgetEngine() {
  waiting = [...(inFlight ?? []), ...waiting];
  [engine, starting, inFlight, sentFile, isEngineInStep] = [null, null, null, null, false];
  fileOnTrial = null;
  root.dataset.stale = "";
}

// The next engine will not run this text, until the visitor runs it again.
function refuse(name, refusal) {
  saves.set(name, { text: textInEngine(name), refusal });
  [waiting, wantsLines] = [waiting.filter(({ action }) => action.do === "open"), false];
  showStatus(refusal, true);
}

// The scene has not let go, or is stuck inside one call. To find that call, it runs again and tells each line.
function onHang({ file, line, message }) {
  forgetEngine();
  const name = [currentScene(), ...Object.keys(settings.scenes)].find(
    (one) => sceneCalled(one)?.file === file,
  );
  const what = `The scene did not answer for ${settings.timeLimit} s, so it was stopped`;
  if (!name) return fail(`${what}.`);
  if (message || wantsLines) refuse(name, message ?? (line ? `${line}: ${what} here.` : `${what}.`));
  else {
    wantsLines = true;
    showStatus(`${what}. It runs once more, to find the line…`, true);
  }
  start();
}

function onCrash(reason) {
  forgetEngine();
  const name = currentScene();
  if (textInEngine(name) === publishedText(name) || saves.get(name).refusal)
    return fail(`The engine has stopped: ${reason}`);
  refuse(name, `The engine broke down while it ran this scene: ${reason}`);
  start();
}

function fail(message) {
  [starting, failure] = [null, message];
  if (!isPreviewing) waiting = []; // the preview may still have an answer
  root.removeAttribute("aria-busy");
  showStatus("");
  showFailure(message);
}

function start() {
  starting ??= startEngine({
    onProgress: showLoading,
    onReply(reply) {
      receiving = receiving.then(() => take(reply)).catch(reportError);
    },
    onHang,
    onCrash,
  }).then(
    (started) => {
      engine = started;
      if (isHeld()) showReady();
      else root.setAttribute("aria-busy", "true");
      flush();
    },
    (error) => fail(error.message),
  );
}

// A lesson's plots are the one thing that the page fetches by itself.
async function fetchPlots(url) {
  await starting;
  const html = engine ? await engine.plotsOf(url) : "";
  return new Response(sanitised(html), { headers: { "Content-Type": "text/html" } });
}

export function connect(listener) {
  onReply(listener);
  listenToVotes({ send });
  document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
    Object.assign(ctx, { fetch: fetchPlots });
  });
  start();
  if (!isHeld()) return send({ do: "open", address: currentAddress() });
  root.dataset.stale = "";
  root.removeAttribute("aria-busy");
}
