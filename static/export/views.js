// Chooses among the views that server/export/views.py has rendered.

import { fragmentsIn } from "../shell/prerendered.js";

// The number of the fragment that each panel shows at a reader's place.
export function fragmentsAt(views, { variant, recording, step, tab, tourStep, isAtStop, causes }) {
  const stop = views.stops[tourStep];
  const view = isAtStop ? stop.here : views.recordings[recording][step];
  return fragmentsIn(views, [
    views.variants[variant],
    view.panels,
    view.tabs[tab] ?? [],
    causes ? view.causes : [],
    stop && !isAtStop ? stop.away : [],
  ]);
}
