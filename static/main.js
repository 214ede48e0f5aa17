import { markCodePlace } from "./code/code-place.js";
import { placeVariables } from "./code/variables.js";
import { followSchedule, markSchedulePlace } from "./schedule/schedule.js";
import { layOutBench, listenToBench } from "./shell/bench.js";
import { act, listenToControls } from "./shell/controls.js";
import { listenToExtras, markExtras } from "./shell/extras.js";
import { followAction, revealPlots } from "./shell/follow.js";
import { listenToGlossary } from "./shell/glossary.js";
import { listenToKeys } from "./shell/keys.js";
import { fitPanels } from "./shell/make-room.js";
import { pause, playOn, setPlaying } from "./shell/player.js";
import { drawPlots } from "./shell/plots.js";
import { isPresenting, layOut, listenToPresenting, setData } from "./shell/present.js";
import { animate, measure } from "./tables/animate.js";
import { lineUp, scrollTogether } from "./tables/line-up.js";
import { drawSourceLines } from "./tables/sources.js";
import { refreshFields } from "./timeline/strip.js";
import { fitTimeline } from "./timeline/timeline.js";
import { listenToTyping } from "./tools/completion.js";
import { revealCures } from "./tools/cure.js";
import { drawFieldPlot } from "./tools/field-plot.js";
import { fitNotes } from "./tools/notes.js";
import { followQuery } from "./tools/query.js";
import { focusMovedSystem, listenToReordering } from "./tools/reorder.js";
import { onHistoryMove } from "./web/address.js";
import { connect } from "./web/socket.js";
import { drawWorld, showsPlay } from "./world/world.js";

const root = document.getElementById("debugger");

// What the panels hold, as marks on the root. With :has() in their place, each step restyles the whole page.
function markRoot() {
  const tourStep = root.querySelector(".tour-step");
  const marks = {
    tour: tourStep && (["away", "question"].find((name) => tourStep.classList.contains(name)) ?? "note"),
    sight: tourStep?.dataset.look,
    opening:
      !tourStep && root.querySelector(".caption[data-opening]") && root.querySelector("#answer") && "yes",
    plots: root.querySelector("#costs h2") && "yes",
    causes: root.querySelector("#causes .chain") && "yes",
    lanes: root.querySelector(".lane-names") && "yes",
    queues:
      root.querySelector("#timeline .sync:not(.idle, .withheld), #queue :is([data-rounds], .command)") &&
      "yes",
  };
  for (const [name, value] of Object.entries(marks)) setData(root, name, value);
  root.classList.toggle("report-only", root.querySelector("[data-report-only]") !== null);
  const title = `${root.querySelector("h1").textContent} · ecstep`;
  if (document.title === title) return;
  document.title = title;
  scrollTo(0, 0); // as for a new page
}

function arrange({ afresh = false } = {}) {
  const wasTouring = "tour" in root.dataset;
  const hadCauses = root.dataset.causes;
  markRoot();
  markExtras();
  markCodePlace();
  markSchedulePlace();
  const isFooterChanged = "tour" in root.dataset !== wasTouring || root.dataset.causes !== hadCauses;
  const isMoved = layOutBench(isPresenting());
  const isReshaped = layOut() || isMoved || isFooterChanged || afresh;
  placeVariables();
  fitNotes();
  fitTimeline({ afresh: isReshaped });
  lineUp(() => fitPanels({ afresh: isReshaped }));
  drawPlots({ afresh: isReshaped });
  drawFieldPlot({ afresh: isReshaped });
  scrollTogether(followAction);
  followSchedule({ afresh });
  drawSourceLines();
}

const rearrange = () => arrange({ afresh: true });

onHistoryMove((address) => act({ do: "open", address }));
// A page that comes back from the browser's cache has lost its socket.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// The socket's swaps come from the root; the others bring plots.
root.addEventListener("htmx:before:swap", (event) => event.target === root && !showsPlay() && measure());
root.addEventListener("htmx:after:swap", (event) => {
  if (event.target !== root) {
    drawPlots();
    return revealPlots();
  }
  drawWorld();
  if (!showsPlay()) animate(arrange);
});
listenToKeys();
listenToControls();
listenToGlossary();
listenToTyping();
listenToReordering();
listenToExtras(rearrange);
listenToPresenting(rearrange);
listenToBench(rearrange);
drawWorld();
arrange();
document.fonts.ready.then(rearrange);
addEventListener("resize", rearrange);

connect((reply) => {
  if (reply.ended || reply.error) setPlaying(false);
  else if (reply.stopped && !reply.unasked) pause();
  playOn();
  refreshFields(reply);
  followQuery(reply);
  focusMovedSystem();
  revealCures();
  // After a refusal, a field shows the value that the run really has.
  for (const field of document.querySelectorAll("#switches input")) {
    if (reply.error || field !== document.activeElement) field.value = field.defaultValue;
  }
  const search = document.querySelector("[type=search]");
  if (search && search !== document.activeElement && reply.address) {
    search.value = new URL(reply.address, location).searchParams.get(search.name) ?? "";
  }
});
