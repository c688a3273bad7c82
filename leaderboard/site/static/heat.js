// The heat map: a line for each skill, and a column for each row of the board.
"use strict";

/** The gain, in points, at which a cell has its full colour. */
const FULL_COLOUR = 40;
/** Columns go by kind and then by name, whatever the ranks, so every board has the same order. */
const KINDS = ["base", "entry", "prompt", "text", "random"];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function heatMap(board, rows) {
  const columns = rows.filter((row) => Object.keys(row.cells).length);
  columns.sort(
    (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || a.name.localeCompare(b.name),
  );
  const top = (row) => {
    const label = twoLines(breakable(row.name), !row.verified && "self-reported");
    return el(`th.${row.kind === "entry" ? "" : "muted"}`, { scope: "col" }, label);
  };
  const line = (skill) =>
    el(
      "tr",
      {},
      el("th.name", { scope: "row" }, breakable(skill)),
      columns.map((row) => heatCell(board.id, row, skill)),
    );
  const corner = el("th.name", { scope: "col" }, "skill");
  const table = el(
    "table.heat",
    { keydown: moveInGrid, focusin: moveTabStop },
    el("thead", {}, el("tr", {}, corner, columns.map(top))),
    el("tbody", {}, board.skills.map(line)),
  );
  table.querySelector("a")?.setAttribute("tabindex", 0);
  return scrolling("Gain by skill", table);
}

function heatCell(board, row, skill) {
  if (!row.cells[skill]) return el("td", {}, missing());
  const [score, gain, clear] = row.cells[skill];
  const text = gain ? signed(gain.split(" ")[0]) : score;
  const title = `${row.name}, ${skill}: ${score}%${gain ? `, ${signed(gain)} over base` : ""}`;
  const href = address({ entry: row.name, board, skill });
  const points = parseFloat(gain ?? 0);
  return el(
    `td.${points < 0 ? "down" : "up"}.${clear ? "clear" : ""}`,
    { "--depth": `${Math.min(Math.abs(points) / FULL_COLOUR, 1) * 100}%`, title },
    row.kind === "entry" ? el("a", { href, tabindex: -1, "aria-label": title }, text) : text,
  );
}

/** The heat map is one stop for Tab: the link that last had the focus. */
function moveTabStop(event) {
  event.currentTarget.querySelector("a[tabindex='0']").tabIndex = -1;
  event.target.tabIndex = 0;
}

/** The arrow keys move to the nearest link. */
function moveInGrid(event) {
  const step = ARROWS[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { rows } = event.currentTarget;
  let cell = event.target.closest("td");
  do cell = rows[cell.parentNode.rowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
  while (cell && !cell.querySelector("a"));
  cell?.querySelector("a").focus();
}
