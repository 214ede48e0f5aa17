// The panels of an export, as server/export/prerendering.py stores them.

// The number of the fragment that each panel shows at a reader's place.
export function fragmentsAt(views, { variant, recording, step, tab, tourStep, isAtStop, causes }) {
  const chosen = {
    switches: views.switches[variant],
    notes: views.notes,
    tour: views.tour[tourStep]?.[isAtStop ? "here" : "away"],
    "tour-switch": views.tourSwitch[tourStep ? "on" : "off"],
    "causes-switch": views.causesSwitch?.[causes ? "on" : "off"],
  };
  views.columns.forEach((column, position) => {
    if ((column.tab ?? tab) === tab) chosen[column.panel] = views.recordings[recording][step][position];
  });
  if (!causes && !(isAtStop && views.tour[tourStep].showsCauses)) chosen.causes = undefined;
  return { ...chosen, ...views.questions[tourStep]?.[isAtStop ? "here" : "away"] };
}

export const htmlOf = (views, fragment) =>
  (views.fragments[fragment] ?? []).map((line) => views.lines[line]).join("\n");
