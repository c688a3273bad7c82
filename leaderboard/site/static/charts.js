// The chart of gains and the heat map.
"use strict";

/** The gain, in points, at which a cell of the heat map has its full colour. */
const FULL_COLOUR = 40;

const rowName = (row) => (row.kind === "entry" ? link({ entry: row.name }, row.name) : row.name);

const breakable = (name) => name.split(/(?<=_)/).map((word) => [word, el("wbr")]);

/** Round steps that span zero and every interval. */
function ticksFor(figures) {
  const low = Math.min(0, ...figures.map((found) => found.low));
  const high = Math.max(0, ...figures.map((found) => found.high));
  const step = [0.5, 1, 2, 5, 10, 20, 50].find((size) => (high - low) / size <= 5) ?? 50;
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: last - first + 1 }, (_, n) => (first + n) * step);
}

function gainChart(rows, column) {
  const shown = rows.filter((row) => row.figures[column]);
  if (!shown.length) return el("p.empty", {}, `No row has a gain ${column} on every skill yet.`);
  const ticks = ticksFor(shown.map((row) => row.figures[column]));
  const at = (value) => `${(100 * (value - ticks[0])) / (ticks.at(-1) - ticks[0])}%`;
  const rules = () =>
    ticks.map((tick) => el(tick ? "i.rule" : "i.rule.zero", { "--at": at(tick) }));
  const line = (row) => {
    const found = row.figures[column];
    const marks = [
      el("i.interval", { "--low": at(found.low), "--high": at(found.high) }),
      el("i.point", { "--at": at(found.value) }),
    ];
    const caveat = !row.verified && el("small", {}, " self-reported");
    return el(
      `div.line.${row.kind === "entry" ? "" : "control"}.${row.verified ? "" : "unverified"}`,
      {},
      el("span.name", {}, row.name, caveat),
      el("span.plot", { "aria-hidden": true }, rules(), marks),
      figure(found),
    );
  };
  const labels = ticks.map((t) => el("span.tick", { "--at": at(t) }, signed(t > 0 ? `+${t}` : t)));
  const axis = el("div.line.axis", { "aria-hidden": true }, el("span.plot", {}, labels));
  return el("div.chart", {}, shown.map(line), axis);
}

function heatCell(board, row, skill) {
  if (!row.cells[skill]) return el("td.muted", { title: "not run" }, "–");
  const [score, gain, clear] = row.cells[skill];
  const paired = gain !== undefined;
  const change = signed(`${gain > 0 ? "+" : ""}${Math.round(gain)}`);
  const text = paired ? change : `${Math.round(score)}%`;
  const title = `${row.name}, ${skill}: ${score}%${paired ? `, ${change} points over base` : ""}`;
  const href = address({ entry: row.name, board, skill });
  const content =
    row.kind === "entry" ? el("a", { href, tabindex: -1, "aria-label": title }, text) : text;
  const depth = `${Math.min(Math.abs(gain ?? 0) / FULL_COLOUR, 1) * 100}%`;
  return el(
    `td.${gain < 0 ? "down" : "up"}.${clear ? "clear" : ""}`,
    { "--depth": depth, title },
    content,
  );
}

function heatMap(id, skills, rows) {
  const columns = rows.filter((row) => Object.keys(row.cells).length);
  columns.sort((a, b) => (b.kind === "base") - (a.kind === "base"));
  const top = (row) => {
    const caveat = !row.verified && el("small", {}, "self-reported");
    return el(`th.${row.kind === "entry" ? "" : "muted"}`, { scope: "col" }, row.name, caveat);
  };
  const line = (skill) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, breakable(skill)),
      columns.map((row) => heatCell(id, row, skill)),
    );
  const head = el("thead", {}, el("tr", {}, el("th", { scope: "col" }, "skill"), columns.map(top)));
  const table = el(
    "table.heat",
    { keydown: moveInGrid, "--columns": columns.length },
    head,
    el("tbody", {}, skills.map(line)),
  );
  table.querySelector("a")?.setAttribute("tabindex", 0);
  return scrolling("Gain by skill", table);
}

/** The heat map is one stop for Tab, and the arrow keys move to the nearest link. */
function moveInGrid(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[
    event.key
  ];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  let cell = event.target.closest("td");
  do
    cell =
      event.currentTarget.rows[cell.parentNode.rowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
  while (cell && !cell.querySelector("a"));
  if (!cell) return;
  event.target.tabIndex = -1;
  cell.querySelector("a").tabIndex = 0;
  cell.querySelector("a").focus();
}
