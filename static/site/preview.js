// Answers actions from the views that server/site/preview.py has rendered ahead, while the engine loads.

import { fragmentsIn, htmlOf } from "../shell/prerendered.js";
import { currentAddress } from "./address.js";
import { downloadPacked } from "./offline.js";
import { asset, partsOfAddress, sceneCalled } from "./places.js";

const previews = new Map();
let place = null; // a scene's preview, and one of its views

function previewOf(name) {
  const file = sceneCalled(name)?.preview;
  if (file && !previews.has(name)) {
    const loading = downloadPacked(asset(file)).then((response) => response.json());
    previews.set(
      name,
      loading.catch(() => null),
    );
  }
  return previews.get(name);
}

const pairsOf = (view) => Object.fromEntries(new URLSearchParams(view));
const keyOf = (pairs) => JSON.stringify(Object.entries(pairs).sort());

// What an address leaves out is as at the scene's start. A stop of the tour has its own step and settings.
function viewAt({ views }, wanted) {
  const pairs = views.map(({ address }) => pairsOf(partsOfAddress(address).view));
  if (Object.keys(wanted).join() === "tour-stop")
    return views[pairs.findIndex((one) => one["tour-stop"] === wanted["tour-stop"])];
  return views[pairs.map(keyOf).indexOf(keyOf({ ...pairs[0], ...wanted }))];
}

async function destination(action) {
  if (action.do === "open") {
    const { name, view } = partsOfAddress(action.address);
    const preview = await previewOf(name);
    return { preview, view: preview && viewAt(preview, pairsOf(view)) };
  }
  if (place?.view.address !== currentAddress()) return {};
  const { preview, view } = place;
  if (action.do === "goto")
    return { preview, view: view.step !== null && preview.views.find(({ step }) => step === action.step) };
  const { playing: _, ...step } = action; // a preview has no breakpoints for play to stop at
  const move = preview.actions.findIndex((one) => keyOf(one) === keyOf(step));
  return { preview, view: preview.views[view.moves[move]] };
}

// The reply that the engine would give, or null if only the engine can.
export async function previewReply(action) {
  const { preview, view } = await destination(action);
  if (!view) return null;
  place = { preview, view };
  const fragments = Object.entries(fragmentsIn(preview, [view.panels]));
  const panels = fragments.map(([name, fragment]) => [name, htmlOf(preview, fragment)]);
  return { ...view, panels: Object.fromEntries(panels) };
}
