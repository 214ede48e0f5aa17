// The lab's controls. The run is the server's, so every tab keeps asking how it stands.

import { refusalIn } from "../web/refusal.js";
import { drawSweeps } from "./lab-plots.js";

const POLL_MS = { running: 400, otherwise: 1500 };
const ANNOUNCEMENTS = 4; // a screen reader hears a run in quarters, not at every step
const [form, field, run, cancel, running, bar, step, status, refusal, results] =
  "controls creatures run cancel running progress step status refusal results"
    .split(" ")
    .map((id) => document.getElementById(id));
let posts = 0; // a poll that a click has overtaken is stale

// Setting the same text again would have it announced again.
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function refuse(text, isAboutField = false) {
  refusal.textContent = text;
  field.setAttribute("aria-invalid", isAboutField);
  if (isAboutField) field.focus();
}

function showControls({ phase, creatures }) {
  const isRunning = phase === "running";
  const [shown, hidden] = isRunning ? [cancel, run] : [run, cancel];
  const hadFocus = document.activeElement === hidden;
  shown.hidden = false;
  if (hadFocus) shown.focus({ preventScroll: true });
  hidden.hidden = true;
  running.hidden = !isRunning;
  field.readOnly = isRunning;
  if (isRunning) field.value = creatures.toLocaleString("en");
  if (phase !== form.dataset.phase) refuse("");
  form.dataset.phase = phase;
}

function showProgress({ message, progress }) {
  const share = progress ? progress.done / progress.steps : 0;
  const announced = (100 * Math.floor(share * ANNOUNCEMENTS)) / ANNOUNCEMENTS;
  bar.value = share;
  say(step, progress ? `Step ${progress.done + 1} of ${progress.steps}: ${progress.doing}` : "Starting…");
  say(status, announced ? `${message} ${announced}% of the steps are done.` : message);
}

async function show(state) {
  showControls(state);
  showProgress(state);
  if (state.report === results.dataset.report) return;
  const response = await fetch("/lab/results");
  if (!response.ok) throw new Error(response.statusText);
  results.innerHTML = await response.text();
  results.dataset.report = state.report;
  drawSweeps();
}

function showOutage(message = "ecstep does not answer. This page keeps trying.") {
  form.dataset.phase = "failed";
  showControls({ phase: "failed" });
  say(status, message);
}

async function post(url) {
  refuse("");
  try {
    const response = await fetch(url, { method: "POST" });
    posts += 1;
    if (response.ok) await show(await response.json());
    else refuse(await refusalIn(response), response.status === 400);
  } catch {
    showOutage();
  }
}

async function poll() {
  try {
    const before = posts;
    const response = await fetch("/lab/status");
    if (response.ok) {
      const state = await response.json();
      if (posts === before) await show(state);
    } else showOutage(await refusalIn(response));
  } catch {
    showOutage();
  }
  setTimeout(poll, POLL_MS[form.dataset.phase] ?? POLL_MS.otherwise);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!run.hidden) post(`/lab/run?${new URLSearchParams(new FormData(form))}`);
});
// Cancel takes the place of Measure, so the second half of a double click must not count.
cancel.addEventListener("click", (event) => event.detail < 2 && post("/lab/cancel"));
run.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
poll();
