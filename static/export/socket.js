// Stands in for the socket in an export: the answers come from data that the file holds.

import * as queue from "../shell/actions.js";
import { htmlOf, morphPanels } from "../shell/prerendered.js";
import { showStatus } from "../shell/status.js";
import { listenToVotes } from "../shell/votes.js";
import { currentAddress, setAddress } from "./address.js";
import { readerOf } from "./reader.js";
import { fragmentsAt } from "./views.js";

const shown = {};
let reader = null;
let views = null;
let tellReply = () => {};

queue.useTransport({ flush, isReady: () => reader !== null });

async function flush() {
  if (!reader || queue.isInFlight() || !queue.nextAction()) return;
  const notice = queue.startBatch().map(reader.perform).findLast(Boolean);
  const changed = Object.entries(fragmentsAt(views, reader.place())).filter(
    ([name, fragment]) => shown[name] !== fragment,
  );
  Object.assign(shown, Object.fromEntries(changed));
  await morphPanels(changed.map(([name, fragment]) => [name, htmlOf(views, fragment)]));
  showStatus(notice ?? "");
  setAddress(reader.address());
  tellReply({ ended: reader.isAtEnd() });
  queue.endBatch();
  if (queue.nextAction()) flush();
  else queue.showBusy(false);
}

export async function connect(onReply) {
  const bytes = Uint8Array.from(atob(document.getElementById("export-data").textContent), (one) =>
    one.charCodeAt(0),
  );
  const data = await new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
  views = data.views;
  reader = readerOf(data.transitions, views, data.opening);
  tellReply = onReply;
  listenToVotes();
  queue.openFirst(currentAddress());
  flush();
}
