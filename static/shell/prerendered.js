// Reads the panels that server/views/prerendering.py has stored, for an export or a site's preview.

// The number of the fragment that each panel shows. A later layer replaces an earlier one's.
export const fragmentsIn = ({ fragments }, layers) =>
  Object.fromEntries(layers.flat().map((fragment) => [fragments[fragment][0], fragment]));

export const htmlOf = ({ fragments, lines }, fragment) =>
  fragments[fragment][1].map((line) => lines[line]).join("\n");

// Without a server, the page asks htmx for the morph that a reply would bring. Each panel is [name, html].
export function morphPanels(panels) {
  const root = document.getElementById("debugger");
  const text = panels
    .map(([name, html]) => `<hx-partial hx-target="#${name}" hx-swap="innerMorph">${html}</hx-partial>`)
    .join("");
  return htmx.swap({ sourceElement: root, target: root, swap: "innerHTML swapEmpty:false", text });
}
