// Where each panel stands in a program's workbench. A number is a share of the row or column around it.

// Each pane with its title, and the elements of scene.html that it takes.
export const PANES = {
  schedule: ["Schedule", "#schedule"],
  code: ["Code", "[data-editor], #code"],
  variables: ["Variables", "#locals"],
  world: ["World", "#world"],
  tables: ["Tables", "#own-tables"],
  costs: ["Costs", "#costs"],
  tools: ["Tools", ".panel.notes"],
  queue: ["Queue", "#queue"],
  steps: ["Steps", "#log"],
  run: ["This run", "#own-tables, #queue"],
  other: ["Compared run", "#other"],
};

const pane = (name, share) => ({ name, share });
const split =
  (isRow) =>
  (share, ...parts) => ({ name: parts.map((part) => part.name).join("+"), share, isRow, parts });
const [row, column] = [split(true), split(false)];

const code = (variables = 19) => [pane("code", 50), pane("variables", variables)];
const data = () => [pane("world", 42), pane("tables", 58), pane("costs", 36)];
const runs = (share) => row(share, pane("run", 50), pane("other", 50));
// The queue fills and empties all the time, so it trades room with the steps alone.
const merge = (share) => column(share, pane("queue", 60), pane("steps", 40));

export const ARRANGEMENTS = {
  large: row(
    1,
    pane("schedule", 30),
    column(28, ...code(12)),
    column(46, ...data()),
    column(27, pane("tools", 62), merge(38)),
  ),
  wide: row(
    1,
    pane("schedule", 31),
    column(30, ...code()),
    column(43, ...data()),
    column(29, pane("tools", 60), merge(40)),
  ),
  // Without source, the code panel only adds the queries to what the schedule lists.
  "no source": row(
    1,
    column(27, pane("schedule", 76), pane("code", 24)),
    column(45, ...data()),
    column(28, pane("tools", 62), merge(38)),
  ),
  editing: row(
    1,
    pane("schedule", 31),
    column(44, ...code(12)),
    column(35, ...data()),
    column(24, pane("tools", 60), merge(40)),
  ),
  narrow: row(
    1,
    column(46, pane("schedule", 76), ...code(), pane("tools", 52)),
    column(54, ...data(), merge(32)),
  ),
  comparison: row(
    1,
    column(23, pane("schedule", 60), ...code()),
    column(56, pane("world", 30), runs(70)),
    pane("tools", 26),
  ),
  "narrow comparison": column(
    1,
    row(45, pane("schedule", 50), column(46, ...code()), column(54, pane("tools", 70), pane("world", 40))),
    runs(55),
  ),
  report: row(
    1,
    pane("schedule", 28),
    pane("tools", 42),
    column(58, pane("world", 42), row(58, pane("tables", 50), pane("other", 50))),
  ),
};
