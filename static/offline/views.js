// The panels of an export, as server/export/prerendering.py stores them.

// The number of the fragment that each panel shows at a reader's place.
export function fragmentsAt(views, { variant, recording, step, tab, tourStep, isAtStop }) {
  const chosen = {
    switches: views.switches[variant],
    tour: views.tour[tourStep]?.[isAtStop ? "here" : "away"],
    "tour-switch": views.tourSwitch[tourStep ? "on" : "off"],
  };
  views.columns.forEach((column, position) => {
    if ((column.tab ?? tab) === tab) chosen[column.panel] = views.recordings[recording][step][position];
  });
  return chosen;
}

export const htmlOf = (views, fragment) =>
  (views.fragments[fragment] ?? []).map((line) => views.lines[line]).join("\n");
