// The place of a reader in an export. server/export/transitions.py has worked out where each action leads,
// so this module only looks that up.

const AT = /^(\d+)(?:\.(.+?)(?:\.(\d+))?)?$/s;
const entryOf = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);
const matches = (wanted, actual) => Object.entries(wanted).every(([key, value]) => actual[key] === value);

export function readerOf({ variants, groups, tour, spellings, whyLeftOut }, views, opening) {
  const start = { variant: 0, step: opening.step, tab: views.tabs[0], tourStep: "", causes: false };
  const place = { ...start };
  let beforeFlip = null;

  const groupOf = (variant) => groups[variants[variant].group];
  const lastStep = () => views.recordings[variants[place.variant].recording].length - 1;
  const tourMove = (action) => tour[place.tourStep].find((one) => matches(one.action, action));

  // A step that the file leaves out is passed over, in the direction of the move.
  function goTo(step) {
    const wanted = Math.min(Math.max(step, 0), lastStep());
    const direction = wanted < place.step ? -1 : 1;
    place.step = wanted;
    while (!views.recordings[variants[place.variant].recording][place.step]) place.step += direction;
    beforeFlip = null;
    if (place.step !== wanted) return whyLeftOut;
  }

  // Like the other functions that move the reader, this returns a notice if there is one.
  function follow({ differences, notices }, step) {
    return goTo(differences.slice(0, step + 1).reduce((sum, one) => sum + one)) ?? notices[step];
  }

  function chooseVariant(changes) {
    const wanted = { ...variants[place.variant].settings, ...changes };
    place.variant = variants.findIndex(({ settings }) => matches(settings, wanted));
  }

  function set({ name, value }) {
    if (name === "show-tool") {
      place.tab = value || start.tab;
      return;
    }
    if (name === "show-causes") {
      place.causes = Boolean(value);
      return;
    }
    const origin = beforeFlip ?? { ...place };
    chooseVariant({ [name]: value });
    const notice = follow(groupOf(origin.variant).flips[variants[place.variant].group], origin.step);
    beforeFlip = origin;
    return notice;
  }

  function move(action) {
    const touring = tourMove(action);
    if (!touring) {
      const found = groupOf(place.variant).moves.find((one) => matches(one.action, action));
      return found && follow(found.to, place.step);
    }
    Object.assign(place, touring.place, { tourStep: touring.tourStep });
    if (touring.place) beforeFlip = null;
    return touring.notice;
  }

  function openSetting(name, text) {
    const known = entryOf(spellings, name);
    if (!known) return; // such as a tool's field, or what a newsletter adds to a link
    const value = entryOf(known, text) ?? entryOf(known, text.trim().toLowerCase());
    if (value === undefined) return `This file does not hold ${name}=${text}.`;
    chooseVariant({ [name]: value });
  }

  function openTab(tab) {
    if (tab && !views.tabs.includes(tab)) return `This file has no tool called “${tab}”.`;
    place.tab = tab || start.tab;
  }

  function openTourStep(name) {
    if (!entryOf(tour, name)) return `This file has no stop “${name}”.`;
    place.tourStep = name;
  }

  function openAnchor(text) {
    const [, digits = "1", key, offset = 0] = AT.exec(text) ?? [];
    const frame = Number(digits);
    const { anchors, sections } = groupOf(place.variant);
    const exact = AT.test(text) && anchors[key ? `${frame}.${key}` : frame];
    if (exact) {
      const [first, last, notice] = exact;
      return goTo(Math.min(first + Number(offset), last)) ?? notice;
    }
    // The link may be older than the scene. The nearest step is the end of its system, or its frame's start.
    const system = anchors[`${frame}.${key?.split("~")[0]}`];
    goTo(system?.[1] ?? anchors[frame]?.[0] ?? (frame < sections[0].frame ? 0 : lastStep()));
    return `This file has no step at “${text}”.`;
  }

  function open({ address }) {
    Object.assign(place, start);
    if (!address) {
      Object.assign(place, opening, { tab: opening.tab || start.tab });
      return goTo(opening.step);
    }
    const asked = Object.fromEntries(new URLSearchParams(address));
    place.causes = asked["show-causes"]?.trim() === "true" && views.offersCauses;
    const notices = [
      ...Object.entries(asked).map(([name, text]) => openSetting(name, text)),
      openTab(asked["show-tool"]?.trim()),
      openTourStep(asked["tour-stop"]?.trim() ?? ""),
      place.tourStep && !asked.at ? move({ do: "tour", move: "here" }) : openAnchor(asked.at ?? firstFrame()),
    ];
    return notices.filter(Boolean).join(" ");
  }

  const firstFrame = () => String(Math.max(1, groupOf(place.variant).sections[0].frame));

  function address() {
    const { first, frame, key } = groupOf(place.variant).sections.findLast((one) => one.first <= place.step);
    return String(
      new URLSearchParams({
        ...variants[place.variant].settings,
        ...(place.tab !== start.tab && { "show-tool": place.tab }),
        ...(place.causes && { "show-causes": "true" }),
        ...(place.tourStep && { "tour-stop": place.tourStep }),
        at: `${frame}.${key}.${place.step - first}`,
      }),
    );
  }

  const actions = {
    open,
    set,
    goto: ({ step }) => goTo(step),
    jump: ({ frame }) => openAnchor(String(frame).trim()),
  };

  return {
    perform: (action) => (actions[action.do] ?? move)(action),
    address,
    isAtEnd: () => place.step === lastStep(),
    place: () => ({
      ...place,
      recording: variants[place.variant].recording,
      isAtStop: Boolean(place.tourStep) && matches(tourMove({ do: "tour", move: "here" }).place, place),
    }),
  };
}
