// The place of a reader in an export's book. It moves as server/viewer.py and touring.py move a viewer.

export function readerOf(book) {
  const place = { variant: book.variants[0], step: book.opening, tab: book.firstTab, beat: -1 };
  let beforeFlip = null;

  const course = () => book.courses[place.variant.course];
  const lastStep = () => course().steps.length - 1;

  function anchor() {
    const { frame, key, first } = course().sections.find((one) => place.step < one.stop);
    return { frame, key, offset: place.step - first };
  }

  function stepOf({ frame, key, offset }) {
    const sections = course().sections.filter((one) => one.frame === frame);
    const named = (name) => sections.find((one) => one.key === name);
    if (named(key)) return Math.min(named(key).first + offset, named(key).stop - 1);
    const nearest = named(key.replace(/~\d+$/, "")) ?? named(key.split("~")[0]);
    if (nearest) return nearest.stop - 1;
    if (!sections.length) return frame < course().sections[0].frame ? 0 : lastStep();
    return key === "after" ? sections.at(-1).stop - 1 : sections[0].first;
  }

  function goTo(step) {
    place.step = Math.min(Math.max(step, 0), lastStep());
    beforeFlip = null;
  }

  function variantWith(changes) {
    const wanted = Object.entries(place.variant.settings).map(([name, old]) => [name, changes[name] ?? old]);
    return book.variants.find(({ settings }) => wanted.every(([name, value]) => settings[name] === value));
  }

  function step({ unit, forward }) {
    if (forward && place.step === lastStep()) return "This is the last step that was exported.";
    if (unit === "event") return goTo(place.step + (forward ? 1 : -1));
    const starts = course().sections.flatMap((one) => (one.kind === unit ? [one.first] : []));
    if (forward) return goTo(starts.find((first) => first > place.step) ?? Infinity);
    return goTo(starts.findLast((first) => first < place.step) ?? 0);
  }

  function set({ name, value }) {
    if (name === "show-tool") {
      place.tab = value || book.firstTab;
      return;
    }
    const origin = beforeFlip ?? { commands: place.variant.settings.commands, at: anchor() };
    place.variant = variantWith({ [name]: value }) ?? place.variant;
    const { frame, key } = origin.at;
    const movesIntoSystem = place.variant.settings.commands !== origin.commands && key.endsWith("~sync");
    goTo(stepOf(movesIntoSystem ? { frame, key: key.replace(/~sync$/, ""), offset: 0 } : origin.at));
    beforeFlip = origin;
  }

  function tour({ move }) {
    if (!book.beats.length) return "This scene has no tour.";
    if (move === "toggle" && place.beat >= 0) {
      place.beat = -1;
      return;
    }
    const position = Math.max(0, place.beat) + ({ next: 1, previous: -1 }[move] ?? 0);
    const beat = book.beats[position];
    if (!beat) return `This is the ${position < 0 ? "first" : "last"} stop.`;
    Object.assign(place, { beat: position, variant: book.variants[beat.variant] });
    return goTo(beat.step);
  }

  function open({ address }) {
    const asked = Object.fromEntries(new URLSearchParams(address));
    const variant = variantWith(asked);
    const at = /^(\d+)(?:\.(.+?)(?:\.(\d+))?)?$/s.exec(asked.at ?? "1");
    if (!variant || !at) return `This file has no view at “#${address}”.`;
    const frame = Number(at[1]);
    place.variant = variant;
    place.beat = book.beats.findIndex((beat) => beat.name === asked["tour-stop"]);
    if (place.beat >= 0 && !asked.at) return tour({ move: "here" });
    return goTo(stepOf({ frame, key: at[2] ?? (frame ? "start" : "setup"), offset: Number(at[3] ?? 0) }));
  }

  const actions = {
    open,
    step,
    set,
    tour,
    goto: (action) => goTo(action.step),
    restart: () => goTo(stepOf({ frame: 1, key: "start", offset: 0 })),
    click: ({ forward }) =>
      place.beat >= 0 ? tour({ move: forward ? "next" : "previous" }) : step({ unit: "event", forward }),
  };

  function panels() {
    const beat = book.beats[place.beat];
    const isHere = beat?.step === place.step && book.variants[beat.variant] === place.variant;
    const chosen = {
      switches: place.variant.switches,
      tour: beat?.[isHere ? "here" : "away"],
      "tour-switch": book.tourSwitch[Number(Boolean(beat))],
    };
    book.panels.forEach((name, position) => {
      const [panel, tab = place.tab] = name.split(" ");
      if (tab === place.tab) chosen[panel] = course().steps[place.step][position];
    });
    return chosen;
  }

  function address() {
    const touring = place.beat >= 0 ? { "tour-stop": book.beats[place.beat].name } : {};
    const at = Object.values(anchor()).join(".");
    return String(new URLSearchParams({ ...place.variant.settings, ...touring, at }));
  }

  return {
    perform: (action) => actions[action.do]?.(action), // returns a notice, if there is one
    panels,
    address,
    isAtEnd: () => place.step === lastStep(),
    html: (fragment) => (book.fragments[fragment] ?? []).map((line) => book.lines[line]).join("\n"),
  };
}
