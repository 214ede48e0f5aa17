"""What someone in the back row could not read, as found in the page's own layout."""

import re

# Text on a canvas is in no element, so its size is noted as it is drawn.
NOTE_CANVAS_TEXT = """{
  const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.clearRect = function (...given) {
    this.canvas.textSizes?.clear();
    return clearRect.apply(this, given);
  };
  CanvasRenderingContext2D.prototype.fillText = function (...given) {
    const scale = this.getTransform().a * (this.canvas.clientWidth / this.canvas.width);
    const size = Number(/([\\d.]+)px/.exec(this.font)[1]) * scale;
    (this.canvas.textSizes ??= new Map()).set(String(given[0]), size);
    return fillText.apply(this, given);
  };
}"""

_TOOLS = """
  // A canvas is drawn in the frame after its size has changed.
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const isShown = (one) => one.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  // The page stands still meanwhile, so each element is asked once.
  const once = (ask, known = new Map()) => (one) => {
    if (!known.has(one)) known.set(one, ask(one));
    return known.get(one);
  };
  const ancestors = (one) => (one && one !== document.body ? [one, ...ancestors(one.parentElement)] : []);
  const overlap = (a, b) => [
    Math.min(a.right, b.right) - Math.max(a.left, b.left),
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
  ];
  const fits = (box, frame) => {
    const [width, height] = overlap(box, frame);
    return width > box.width - 1 && height > box.height - 1;
  };
  const insideOf = once((one) => {
    const { left, top } = one.getBoundingClientRect();
    return new DOMRect(left + one.clientLeft, top + one.clientTop, one.clientWidth, one.clientHeight);
  });
  const clips = once((one) => {
    const style = getComputedStyle(one);
    return style.overflow !== "visible" && !["inline", "contents"].includes(style.display);
  });
  const clippers = (one) => ancestors(one).filter(clips);
  const screen = new DOMRect(0, 0, document.documentElement.clientWidth, innerHeight);
  const describe = (one, text = one.textContent) =>
    `“${text.trim().replace(/\\s+/g, " ").slice(0, 40)}” in #${one.closest("[id]").id} .${one.className}`;
  const isWhole = (one, frame = screen) => {
    const box = one.getBoundingClientRect();
    const frames = [frame, ...clippers(one.parentElement).map(insideOf)];
    return isShown(one) && box.height > 0 && frames.every((other) => fits(box, other));
  };
  // The lines of a function in the code panel, from its decorator to the end of its body.
  const linesOf = (name) => {
    const lines = all("#code .line");
    const text = (n) => lines[n]?.querySelector("code").textContent ?? "";
    const depth = (n) => text(n).search(/\\S/);
    const defines = (_, n) => text(n).trim().startsWith(`def ${name}(`);
    const found = lines.map((_, n) => n).filter(defines);
    const own = found.find((n) => lines[n].matches(".running")) ?? found[0];
    if (own === undefined) return [];
    let end = own + 1;
    while (depth(end) > depth(own)) end++;
    return lines.slice(text(own - 1).trim().startsWith("@") ? own - 1 : own, end);
  };
  const ringedPanels = () => all("#debugger [id], #switches > *, .panel.notes").filter((one) => {
    const style = getComputedStyle(one);
    const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
    return style.outlineStyle === "solid" && Number.parseFloat(style.outlineWidth) > 0.2 * rem - 1;
  });
  const missingSubjects = (subjects, frame) => {
    if (!subjects) return [];
    const { system, words } = subjects;
    const isSeen = (one) => isWhole(one, frame);
    const missing = [...new Set([system, ...words])].filter((name) => {
      const lines = linesOf(name);
      return !lines.every(isSeen) || (name && name === system && !lines.length);
    }).map((name) => `the code of ${name}`);
    // An entity may be seen in its row, or in its commands. Where no table has a card, the picture serves.
    const mentions = (name) => [
      ...all("#stage [data-entity]").filter((row) => row.dataset.entity === name),
      ...all("#queue .command").filter((one) => one.querySelector("b").textContent === name),
    ];
    const isPictured = !all("#tables .card").length && all("[data-world-view] canvas").some(isSeen);
    const isMissed = (name) => mentions(name).length && !mentions(name).some(isSeen);
    missing.push(...words.filter(isMissed));
    const asked = all("#code [data-asked] code").map((line) => line.textContent).join(" ");
    const placeholder = /\\{\\w+\\}|, \\[[a-z]\\w*\\]\\)/.exec(asked);
    if (placeholder) missing.push(`the word for ${placeholder[0]}`);
    if (!isPictured && !all("#stage :is(.row.live, .map svg)").some(isSeen)) missing.push("every table");
    return missing.map((what) => `off screen: ${what}`);
  };
"""

# Only the code may hold more than it shows, and then it shows whole lines.
PROJECTOR_FAULTS = f"""async ({{ leastSize, subjects }}) => {{ {_TOOLS}
  const faults = [];
  const ringed = ringedPanels();
  if (document.querySelector(".tour-step[data-look]") && !ringed.length) faults.push("nothing is ringed");
  for (const one of ringed) if (!isWhole(one)) faults.push(`off screen: the ring of ${{describe(one)}}`);

  const isForScreenReaders = once((one) => getComputedStyle(one).clipPath === "inset(50%)");
  const texts = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {{
    const node = walker.currentNode;
    const parent = node.parentElement;
    if (!node.data.trim() || !isShown(parent) || ancestors(parent).some(isForScreenReaders)) continue;
    const size = Number.parseFloat(getComputedStyle(parent).fontSize) * (parent.getScreenCTM?.().a ?? 1);
    const frames = clippers(parent).map(insideOf);
    const range = new Range();
    range.selectNode(node);
    for (const line of range.getClientRects()) {{
      // A line's box is taller than its letters.
      const box = new DOMRect(line.x, line.y + line.height / 2 - 0.4 * size, line.width, 0.8 * size);
      const source = parent.closest(".source");
      const isScrolledAway = source && overlap(box, insideOf(source))[1] <= 0;
      if (line.width < 1 || isScrolledAway) continue;
      const what = describe(parent, node.data);
      if (size < leastSize - 0.01) faults.push(`${{size.toFixed(1)}} px: ${{what}}`);
      if (fits(box, screen) && frames.every((frame) => fits(box, frame))) texts.push({{ box, what }});
      else faults.push(`cut: ${{what}}`);
    }}
  }}
  texts.forEach((one, n) => {{
    const other = texts.slice(0, n).find(({{ box }}) => Math.min(...overlap(box, one.box)) > 2);
    if (other) faults.push(`overlap: ${{one.what}} and ${{other.what}}`);
  }});
  for (const picture of all("canvas, .map svg").filter(isShown)) {{
    if (!isWhole(picture)) faults.push(`cut: ${{describe(picture.parentElement)}}`);
    for (const [text, size] of picture.textSizes ?? []) {{
      if (size < leastSize - 0.1) faults.push(`${{size.toFixed(1)}} px: ${{describe(picture, text)}}`);
    }}
  }}
  if (ringed.some((one) => one.matches("#code"))) {{
    const lines = all("#code .line:is(.running, [aria-current]):not(.blank)");
    if (!lines.length || !lines.every((one) => isWhole(one))) faults.push("off screen: the running code");
  }}
  return [...new Set(faults), ...missingSubjects(subjects, screen)];
}}"""

PHONE_FAULTS = f"""async (subjects) => {{ {_TOOLS}
  const floor = document.querySelector("#debugger > footer").getBoundingClientRect().top;
  const above = new DOMRect(0, 0, screen.width, floor);
  const faults = missingSubjects(subjects, above);
  const ringed = ringedPanels();
  if (document.querySelector(".tour-step[data-look]") && !ringed.length) faults.push("nothing is ringed");
  for (const one of ringed) {{
    const box = one.getBoundingClientRect();
    const frame = one.closest("footer") ? screen : above;
    // The tables may be many, so the row in use stands for them. Any other tall panel is shown from its top.
    const row = one.matches("#stage") && one.querySelector(":scope > .cycle, .cursor, .subject, .focus");
    const fillsFrame = box.height > frame.height - 32 && box.top > -1 && box.top < 32;
    const showsRows = all(".row.live, .map svg", one).some((part) => isWhole(part, frame));
    const isSeen = row ? isWhole(row, frame) : isWhole(one, frame) || fillsFrame || showsRows;
    if (!isSeen) faults.push(`off screen: the ring of ${{describe(one)}}`);
    const hidden = all(".command, .current .segment, dt, dd", one).filter((part) => {{
      return part.checkVisibility() && !isWhole(part, frame);
    }});
    faults.push(...hidden.map((part) => `cut: ${{describe(part)}}`));
  }}
  const parts = all(".tour-step :is(.words, [data-choice])");
  const isCut = (one) => !isWhole(one) || one.scrollHeight > one.clientHeight + 1;
  faults.push(...parts.filter(isCut).map((one) => `cut: ${{describe(one)}}`));
  for (const panel of all("main .panel").filter(isShown)) {{
    const body = [...panel.children].filter((one) => !one.matches("h2"));
    const isEmpty = !panel.querySelector("canvas") && body.every((one) => !one.innerText.trim());
    if (isEmpty) faults.push(`empty: ${{describe(panel)}}`);
  }}
  if (document.documentElement.scrollWidth > screen.width) faults.push("the page scrolls sideways");
  return faults;
}}"""


def subjects_of(tour_step):
    """What a question is about: its stop's system, and whatever its text names."""
    if not tour_step.is_question:
        return None
    stop = tour_step.stop
    return {"system": stop.system, "words": re.findall(r"\b[A-Z]\w*", stop.ask)}
