// The list of entries.
"use strict";

async function entriesPage(index) {
  const entries = await load("entries");
  const boardOf = (row) => find(index.boards, "id", row.board, "board");
  const place = (row) => {
    const others = row.boards > 1 && `, and ${row.boards - 1} more`;
    const board = boardOf(row);
    return twoLines(board.modelName, [link({ board: board.id }, board.title), others]);
  };
  const columns = [
    nameColumn("name", (row) => twoLines(link({ entry: row.name }, row.name), row.method)),
    numberColumn("score", (row) => figure(row.score)),
    ...["over base", "over prompt"].map((name) => figureColumn(index, name)),
    { label: "model and board", cell: place, style: "wide" },
    explained(index, "operation", (row) => row.operation, ""),
    sizeColumn(index),
    { label: "status", cell: (row) => row.status },
  ];
  const causes = [
    nameColumn("name", ({ name }) => name),
    { label: "cause", cell: ({ cause }) => cause, style: "wide" },
  ];
  return [
    heading("Entries"),
    el("p.lead", {}, "An entry is one method's directions for one model, with their responses."),
    entries.length
      ? [
          grid("Entries", columns, [["", entries]]),
          downloads("entries-table", "entries", "the entries"),
          note("Each line gives one board's result. Scores on different boards do not compare."),
        ]
      : nothing("There is no entry yet. ", link({ page: "submit" }, "Submit the first.")),
    index.refused.length > 0 &&
      section(
        "Left out",
        "These entries did not pass verification.",
        grid("Left out", causes, [["", index.refused]]),
      ),
  ];
}
