// A board's page: its standings, its charts and its heat map.
"use strict";

async function boardPage(index, route) {
  if (!index.boards.length) {
    const invitation = link({ page: "submit" }, "Submit the first entry.");
    return [heading("Boards"), nothing("There is nothing to rank yet. ", invitation)];
  }
  const chosen = route.board ? find(index.boards, "id", route.board, "board") : index.boards[0];
  const board = { ...chosen, ...(await load(chosen.id)) };
  const change = (changes) => go({ ...route, board: board.id, ...changes });
  const groups = grouped(board.rows, route);
  const rows = groups.flatMap(([, members]) => members);
  const columns = Object.keys(board.rows[0].figures);
  const filled = columns.filter((column) => board.rows.some((row) => row.figures[column]));
  const empty = columns.filter((column) => !filled.includes(column));
  return [
    heading(board.title),
    el("p.lead", {}, board.question),
    boardChoices(index.boards, chosen),
    standingsTable(index, board, groups, filled, route, change),
    downloads(`${board.id}-standings`, "standings", "the standings"),
    (route.all || rows.length < board.rows.length) &&
      showAll(route, `${board.rows.length} rows`, change),
    note(
      "Scores are in percent and gains in points, with 95% intervals. ",
      MEANS_OVER_SKILLS,
      " Each entry has its own random control, so “over random” need not be its score less " +
        "the random row's.",
      empty.length > 0 &&
        ` No figure yet for: ${empty.map((name) => columnLabel(index, name)).join("; ")}.`,
    ),
    note(board.note),
    fold("Key to this board", boardKey(index, board, columns)),
    fold("What the runs on this board share", facts(board.conditions)),
    gainsSection(rows, filled, route, change),
    section(
      "Gain against drift",
      "Drift is what steering costs elsewhere: how far it moves the model's predictions on " +
        "everyday prompts. Up and to the left is better.",
      driftChart(rows),
    ),
    section(
      "By skill",
      "The base score in percent, and each row's gain over it in points. Single skills are " +
        "noisy: only outlined gains survive Holm's correction. Open an entry's cell to read its " +
        "responses.",
      heatMap(board, rows),
      downloads(`${board.id}-skills`, "skills", "the gains by skill"),
    ),
  ];
}

function boardChoices(boards, chosen) {
  const models = [...new Set(boards.map((board) => board.model))].map((model) => [model, model]);
  const of = (model) => boards.filter((board) => board.model === model);
  const titles = of(chosen.model).map((board) => [board.id, board.title]);
  const open = (board) => go({ board }, { remember: true });
  const chooseModel = (model) =>
    open((of(model).find((board) => board.title === chosen.title) ?? of(model)[0]).id);
  return el(
    "div.choices",
    {},
    choice("model", "Model", models, chosen.model, chooseModel),
    choice("board", "Board", titles, chosen.id, open),
  );
}

function boardKey(index, board, columns) {
  const shown = {
    Columns: ["rank", ...columns, "operation", "parameters", "rerun"],
    Controls: board.rows.map((row) => row.name.replace(/^\d+_shot$/, "N_shot")),
  };
  return key(index, (name, group) => shown[group]?.includes(name) ?? true);
}

function gainsSection(rows, columns, route, change) {
  const gains = columns.filter((column) => column.startsWith("over "));
  if (!gains.length) return null;
  const against = gains.includes(route.against) ? route.against : gains[0];
  const options = gains.map((gain) => [gain, gain]);
  return section(
    "Gains",
    "In points, with 95% intervals. An interval that crosses zero is no evidence of a gain.",
    toggles("against", "Gain over", options, against, (gain) => change({ against: gain })),
    gainChart(rows, against),
  );
}
