import { onHistoryMove } from "./address.js";
import { animate, measure } from "./animate.js";
import { act, listenToControls } from "./controls.js";
import { fitStage } from "./fit.js";
import { followAction } from "./follow.js";
import { listenToKeys } from "./keys.js";
import { setPlaying } from "./player.js";
import { drawPlots } from "./plots.js";
import { layOut, listenToPresenting, makeRoom } from "./present.js";
import { connect } from "./socket.js";

const root = document.getElementById("debugger");

let wasTouring = false;

function arrange({ afresh = false } = {}) {
  document.title = `${root.querySelector("h1").textContent} · ecstep`;
  root.classList.toggle("flecs", root.querySelector("[data-flecs]") !== null);
  const isTouring = root.querySelector(".beat") !== null;
  const isReshaped = layOut() || isTouring !== wasTouring || afresh;
  wasTouring = isTouring;
  if (!fitStage({ afresh: isReshaped }) && makeRoom()) fitStage({ afresh: true });
  drawPlots({ afresh: isReshaped });
  followAction();
}

const rearrange = () => arrange({ afresh: true });

onHistoryMove((address) => act({ do: "open", address }));
// A page that comes back from the browser's cache has lost its socket.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// The socket's swaps come from the root; the others bring plots.
root.addEventListener("htmx:before:swap", (event) => event.target === root && measure());
root.addEventListener("htmx:after:swap", (event) => (event.target === root ? animate(arrange) : drawPlots()));
listenToKeys();
listenToControls();
listenToPresenting(rearrange);
arrange();
document.fonts.ready.then(rearrange);
addEventListener("resize", rearrange);

connect((reply) => {
  if (reply.ended || reply.error) setPlaying(false);
  // After a refusal, a field shows the value that the run really has.
  for (const field of document.querySelectorAll("#switches input")) {
    if (reply.error || field !== document.activeElement) field.value = field.defaultValue;
  }
  const search = document.querySelector("[type=search]");
  if (search && search !== document.activeElement && reply.address) {
    search.value = new URL(reply.address, location).searchParams.get(search.name) ?? "";
  }
});
