// Stands in for the socket in a site. The preview answers while the engine loads, and then the engine.

import * as queue from "../shell/actions.js";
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

export const onReply = (listener) => listeners.push(listener);
export const textInEngine = (name) => saves.get(name)?.text ?? publishedText(name);
export const isRunning = (name) => unsent.has(name) || unanswered.has(name);

const isHeld = () => link !== null && !link.isAllowed;

queue.useTransport({ flush, accepts: () => !isHeld() });

export function run(name, text) {
  if (isHeld()) return;
  saves.set(name, { text });
  unsent.add(name);
  queue.showBusy(true);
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

async function show(reply) {
  const { name, view } = partsOfAddress(String(reply.address));
  if (isScene(name)) {
    if (link && name !== link.name) return location.assign(pageOf(name, view)); // with an engine of its own
    setAddress(addressOf(name, view), !reply.unasked && queue.isJumpInFlight());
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
  while (queue.nextAction() && !engine && !unsent.size) {
    const [action] = queue.startBatch(1);
    const name = action.do === "open" ? partsOfAddress(action.address).name : currentScene();
    const reply = textInEngine(name) === publishedText(name) && (await previewReply(action));
    if (!reply) break;
    await show(reply);
    queue.endBatch();
  }
  queue.putBatchBack();
  if (engine) return flush();
  if (!queue.nextAction()) return unsent.size || queue.showBusy(false);
  if (!starting) fail(failure);
  else if (queue.nextAction().do === "open") root.dataset.stale = "";
  else showStatus("That needs the engine, and follows as soon as it has loaded.");
}

async function askEngine() {
  const asked = engine;
  const actions = queue.startBatch(MOST_ACTIONS);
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
  if (queue.isInFlight() || isHeld()) return;
  if (!engine) answerFromPreview();
  else if (queue.nextAction() || unsent.size || !isEngineInStep) askEngine();
  else queue.showBusy(false);
}

// The engine holds one file. If it has refused the new one, the one on the screen is opened again.
async function endTrial({ error }) {
  await noteOutcome(fileOnTrial, !error);
  fileOnTrial = null;
  if (!error || currentScene() !== settings.dropped || !(await droppedFile())) return;
  heldNotice = error;
  queue.openFirst(currentAddress());
}

async function take(reply) {
  if (reply.progress) return queue.isInFlight() && queue.showProgress(reply, (said) => engine?.request(said));
  if (reply.unasked || "progress" in reply) return show({ ...reply, unasked: true });
  unanswered.clear();
  await show(reply);
  const { name, view } = partsOfAddress(currentAddress());
  if (reply.error && !reply.address && !reply.marks && view) {
    // A link that is refused would leave an empty page, so its scene opens at the start.
    heldNotice = `${reply.error} This is the start of the scene instead.`;
    setAddress(addressOf(name));
    queue.openFirst(currentAddress());
  }
  if (fileOnTrial) await endTrial(reply);
  queue.endBatch();
  wantsLines = false;
  noteRunning(null);
  showReady();
  if (reply.error === NO_FILE && !queue.nextAction()) queue.showBusy(false);
  else flush();
}

function forgetEngine() {
  queue.putBatchBack();
  [engine, starting, sentFile, fileOnTrial, isEngineInStep] = [null, null, null, null, false];
  root.dataset.stale = "";
}

// The next engine will not run this text, until the visitor runs it again.
function refuse(name, refusal) {
  saves.set(name, { text: textInEngine(name), refusal });
  queue.dropWaiting((action) => action.do !== "open");
  wantsLines = false;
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
  if (!queue.isInFlight()) queue.dropWaiting(); // the preview may still have an answer
  queue.showBusy(false);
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
      else queue.showBusy(true);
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
  listenToVotes();
  document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
    Object.assign(ctx, { fetch: fetchPlots });
  });
  start();
  if (!isHeld()) return queue.send({ do: "open", address: currentAddress() });
  root.dataset.stale = "";
  queue.showBusy(false);
}
