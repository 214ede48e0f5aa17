// Talks to the server through htmx's websocket extension, with one request in flight at a time.
//
// A follower asks for the presenter's next few views, each of which comes when that view changes. Any
// action takes the follower off to explore alone.

import * as queue from "../shell/actions.js";
import { showStatus } from "../shell/status.js";
import { listenToVotes, showPoll, takeVote } from "../shell/votes.js";
import { currentAddress, setAddress } from "./address.js";

const MOST_ACTIONS = 100; // the server's limit
const MOST_VIEWS = 6; // likewise
const SILENCE_MS = 20_000; // a follower hears from the server every 15 s
const JOIN = "/join";
const root = document.getElementById("debugger");

let socket = null;
let wasLost = false;
let farewell = "";
let isFollowing = !root.dataset.address;
let followed = ""; // the presenter's address, for as long as the page shows that view
let followedPoll;
let explored = root.dataset.address; // the last view of the guest's own
let hasPresenter = !isFollowing; // until the server says otherwise
let isPresenterAway = false;
let viewsToCome = 0;
let silenceTimer = 0;
let tellPlace = () => {};

queue.useTransport({ flush, accepts, isReady: () => socket !== null });

function place() {
  if (!isFollowing) return "exploring";
  if (!hasPresenter) return "waiting";
  if (wasLost) return "lost";
  return isPresenterAway ? "away" : "following";
}

const showPlace = () => tellPlace(place());

export function onPlaceChange(listener) {
  tellPlace = listener;
  showPlace();
}

function accepts(action, jump) {
  if (action.address === JOIN) {
    follow();
    return false;
  }
  if (wasLost) return false; // keys pressed at a dead page must not all land later
  if (!isFollowing) return true;
  const isOpening = action.do === "open";
  if (isOpening) leave(action.address, jump);
  else if (hasPresenter) leave();
  return !isOpening && hasPresenter;
}

export function leave(address = followed || explored, jump = true) {
  if (wasLost) return;
  isFollowing = false;
  clearTimeout(silenceTimer);
  showPlace();
  queue.send({ do: "open", address }, { jump });
}

export function follow() {
  isFollowing = true;
  viewsToCome = 0;
  queue.dropWaiting();
  setAddress(JOIN, true);
  showPlace();
  flush();
}

// Returns whether it went. A vote changes no view, so it goes at once, even while a request is in flight.
function say(message) {
  socket?.send(JSON.stringify(message));
  return socket !== null;
}

// On bad Wi-Fi a dead socket can look open for minutes. The extension reconnects on its close event.
function abandon() {
  socket?.dispatchEvent(new CloseEvent("close", { code: 1006 }));
}

function flush() {
  if (!socket || queue.isInFlight()) return;
  if (isFollowing) {
    queue.showBusy(false);
    if (viewsToCome <= 0) {
      // Hearing from a phone costs the server more than sending to it, so a hall must not ask all at once.
      viewsToCome = MOST_VIEWS - Math.floor(Math.random() * (MOST_VIEWS - 1));
      say({ say: "send-views", count: viewsToCome });
    }
    clearTimeout(silenceTimer);
    silenceTimer = setTimeout(abandon, SILENCE_MS);
  } else if (queue.nextAction()) say({ actions: queue.startBatch(MOST_ACTIONS) });
}

// Guests get their messages deflated.
function inflate({ detail: { message, waitUntil } }) {
  if (typeof message.data === "string") return;
  const text = new Response(message.data.stream().pipeThrough(new DecompressionStream("deflate"))).text();
  waitUntil(text.then((data) => Object.assign(message, { data })));
}

function onOpen(event) {
  socket = event.detail.connection.socket;
  wasLost = false;
  viewsToCome = 0;
  // The scene may have been saved since the page got its view, as while the tab was hidden.
  const resumes = document.querySelector("[data-step]") !== null;
  if (!isFollowing) queue.openFirst(currentAddress(), { resumes });
  else if (!farewell) showStatus("");
  flush();
}

function onClose({ detail: { code } }) {
  socket = null;
  queue.endBatch();
  queue.dropWaiting();
  wasLost = true;
  showPlace();
  clearTimeout(silenceTimer);
  if (code !== 1008 && code !== 1013) farewell = "";
  if (!document.hidden)
    showStatus(farewell || "The connection to ecstep is lost. Is it still running? Reconnecting…", true);
}

// An exercise's verdict must not pass for that of newly saved code which is still running.
function coverVerdict(isOutdated) {
  const box = document.getElementById("exercise");
  if (isOutdated && box.querySelector("[data-verdict]")) box.dataset.cover = "Checking…";
  else delete box.dataset.cover;
}

export function connect(onReply) {
  let isFirstReply = true;

  function takeFollowed(reply) {
    if (!isFollowing) return;
    viewsToCome -= 1;
    // What the status line said was about the view or the round before.
    if (farewell || reply.followed !== followed || reply.poll?.id !== followedPoll) showStatus("");
    [followed, followedPoll] = [reply.followed, reply.poll?.id];
    hasPresenter = Boolean(followed);
    isPresenterAway = Boolean(reply.away);
    showPoll(reply.poll);
    showPlace();
    farewell = "";
    onReply({ address: followed });
  }

  function takeAnswer(reply) {
    // A saved file makes the server speak unasked, which answers no request.
    const isJump = !reply.unasked && queue.isJumpInFlight();
    if (!reply.unasked) {
      queue.endBatch();
      queue.showBusy(false);
    }
    if (isFollowing) return;
    if (reply.address) {
      setAddress(reply.address, isJump);
      showPoll(reply.poll);
      [followed, explored] = ["", reply.address];
    } else if (followed)
      follow(); // refused, so the presenter's view is still the one on screen
    else if (!document.querySelector("[data-step]") && location.search) {
      // A link that is refused would leave an empty page, so its scene opens at the start.
      root.dataset.notice = `${reply.error} This is the start of the scene instead.`;
      setAddress(location.pathname);
      return queue.send({ do: "open", address: location.pathname });
    }
    const status = reply.error || reply.notice || (isFirstReply ? root.dataset.notice : "");
    // A running game brings news several times a second, which must not wipe a message away.
    if (status || !reply.live) showStatus(status, Boolean(reply.error));
    isFirstReply = false;
    farewell = "";
    onReply(reply);
  }

  setAddress(root.dataset.address || JOIN);
  listenToVotes(say);
  root.addEventListener("htmx:ws:after:connection", onOpen);
  root.addEventListener("htmx:ws:close", onClose);
  root.addEventListener("htmx:ws:before:message:incoming", inflate);
  root.addEventListener("htmx:ws:after:message:incoming", async (event) => {
    const reply = await event.detail.message.json();
    coverVerdict(reply.outdated);
    if (reply.progress) return queue.showProgress(reply, say);
    if ("count" in reply) return showPoll(reply.count);
    // A search of the whole run has come further, and the view stays the same.
    if ("progress" in reply) return isFollowing || showPoll(reply.poll);
    if (reply.farewell) {
      farewell = reply.farewell;
      return showStatus(farewell, true);
    }
    if ("vote" in reply) return takeVote(reply);
    if ("followed" in reply) takeFollowed(reply);
    else takeAnswer(reply);
    flush();
  });
  // A phone that wakes may still be closing the socket that it had before it slept.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && socket?.readyState === WebSocket.CLOSING) abandon();
  });

  htmx.process(root);
  htmx.trigger(root, "ecstep:connect");
}
