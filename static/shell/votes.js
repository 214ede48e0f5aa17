// A question's choices. In a room, a tap is a vote. Alone, it is a pick, which reveals the answer.
//
// The panel is the same for everyone, so what differs from viewer to viewer is put in here after each swap.

import { send } from "./actions.js";
import { showStatus } from "./status.js";

const root = document.getElementById("debugger");
const picks = new Map(); // by question
let poll = null; // the room's, if there is one at this question. Only the presenter's has `voted`.
let own = {}; // the vote that the server has confirmed: its poll's id, and the choice
// A guest's last tap, until the server confirms it. While its question stays on screen, it is sent to the
// round that is open there, so it outlasts a lost connection, a restart, and a vote that is still to come.
let tap = null;
let say = () => false;

const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);
const letterOf = (button) => button.querySelector("b").textContent;
const isPresenter = () => poll?.voted !== undefined;
// A presenter's stray click must not reveal the answer to a room that is still voting.
const isAlone = () => !poll || (isPresenter() && !poll.guests && !poll.voted);

function chosenIn(box) {
  if (isAlone()) return picks.get(box.dataset.question);
  if (tap && !tap.isRefused) return tap.choice;
  return own.id === poll.id ? own.choice : undefined;
}

function questionStatus(box, chosen) {
  const round = poll?.round > 1 ? `Round ${poll.round}: ` : "";
  if (isPresenter()) return `${round}${poll.voted.toLocaleString("en")} voted${poll.open ? "" : ", closed"}`;
  if (!poll && !box.parentElement.querySelector(".held")) return "Pick one.";
  if (!poll) return tap ? "Your pick counts when the vote opens." : "The vote is still to come.";
  if (!poll.open) return "The voting is over.";
  if (tap && !tap.isRefused) return tap.sentTo ? "Sending your vote…" : "Your vote waits for the connection.";
  return chosen ? `You voted ${letterOf(chosen)}. You can still change it.` : `${round}Tap to vote.`;
}

function answerStatus(buttons, chosen) {
  const right = buttons.findIndex((button) => "right" in button.dataset);
  const letter = letterOf(buttons[right]);
  if (chosen === buttons[right]) return `Right: it is ${letter}.`;
  if (chosen) return `You chose ${letterOf(chosen)}, but it is ${letter}.`;
  if (!sum(poll?.tally ?? [])) return `It is ${letter}.`;
  const score = (tally) => `${tally[right].toLocaleString("en")} of ${sum(tally).toLocaleString("en")}`;
  return `${score(poll.tally)} chose ${letter}${poll.earlier ? `, before ${score(poll.earlier)}` : ""}`;
}

function paintStatus(box, text, offersAgain) {
  const status = box.querySelector(".poll-status");
  if (!status.firstChild) status.append(document.createElement("span"));
  if (status.firstChild.textContent !== text) status.firstChild.textContent = text;
  const again = document.getElementById("ask-again");
  if (!offersAgain) again?.remove();
  else if (!again) {
    const properties = {
      id: "ask-again",
      className: "small",
      textContent: "Ask again",
      title: "A new vote (A)",
    };
    status.append(Object.assign(document.createElement("button"), properties));
  }
}

function paint() {
  const box = root.querySelector(".poll");
  if (!box) return;
  const height = box.offsetHeight;
  const buttons = [...box.querySelectorAll("[data-choice]")];
  const isQuestion = !box.querySelector("[data-right]");
  if (poll && own.id === poll.id && !tap) picks.set(box.dataset.question, own.choice); // for going on alone
  const chosen = buttons[chosenIn(box)];
  const total = isQuestion ? 0 : sum(poll?.tally ?? []);
  buttons.forEach((button, choice) => {
    button.setAttribute("aria-pressed", String(button === chosen));
    button.disabled = !isQuestion || (!isAlone() && (isPresenter() || !poll.open));
    button.querySelector(".votes").textContent = total ? poll.tally[choice]?.toLocaleString("en") : "";
    button.style.setProperty("--share", total ? poll.tally[choice] / total : 0);
  });
  const text = isQuestion ? questionStatus(box, chosen) : answerStatus(buttons, chosen);
  paintStatus(box, text, isQuestion && poll?.voted > 0);
  if (box.offsetHeight !== height) dispatchEvent(new Event("resize")); // the tables must fit again
}

function sendTap(id) {
  if (say({ say: "vote", poll: id, choice: tap.choice })) tap = { ...tap, sentTo: id, isRefused: false };
}

function deliverTap() {
  if (!tap) return;
  if (tap.madeIn && !tap.sentTo) sendTap(tap.madeIn); // only the server knows whether that round is over
  const isAsked = root.querySelector(".question .poll")?.dataset.question === tap.question;
  if (!isAsked || poll?.open === false) tap = null;
  else if (poll && tap.sentTo !== poll.id) sendTap(poll.id);
}

export function showPoll(state) {
  poll = state ?? null;
  if (poll?.own !== undefined) own = { id: poll.id, choice: poll.own };
  deliverTap();
  paint();
}

export function takeVote({ vote, error }) {
  if (vote) own = { id: vote[0], choice: vote[1] };
  if (tap && error) tap.isRefused = true;
  else if (tap?.sentTo === own.id && tap?.choice === own.choice) tap = null;
  showStatus(error ?? "", Boolean(error));
  paint();
}

export function listenToVotes(sayToRoom) {
  say = sayToRoom ?? say;

  function choose(button) {
    const choice = Number(button.dataset.choice);
    const { question } = button.closest(".poll").dataset;
    if (isAlone() && root.hasAttribute("aria-busy")) return; // the first pick counts
    // A pick is kept too, as the presenter may have asked this question a moment ago.
    if ("guest" in root.dataset) tap = { question, choice, madeIn: poll?.id };
    if (isAlone()) {
      picks.set(question, choice);
      if (!root.querySelector(".held")) send({ do: "tour", move: "next" }, { jump: true, once: true });
    }
    deliverTap();
    paint();
  }

  root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-choice]");
    if (button) choose(button);
    else if (target.id === "ask-again") say({ say: "ask-again", poll: poll.id });
  });
  root.addEventListener("htmx:after:swap", paint);
  root.addEventListener("htmx:ws:close", () => {
    if (tap) tap.sentTo = null; // a vote that arrives twice still counts once
    paint();
  });
}
