// The first page: what SkillBench is, what it has found, and the models side by side.
"use strict";

async function overviewPage(index) {
  const { findings, tracks } = await load("overview");
  const entered = tracks.filter((track) => track.boards.length);
  const open = tracks.filter((track) => !track.boards.length);
  return [
    heading("Does steering make a language model better at a skill?"),
    el(
      "p.lead",
      {},
      "Steering edits a language model's hidden states while it writes, usually by adding a " +
        "vector that stands for one skill. SkillBench tests such vectors on math and on code, " +
        "against no steering, a random direction and a plain prompt.",
    ),
    el(
      "p.actions",
      {},
      el("a.button.primary", { href: address({ page: "boards" }) }, "See the boards"),
      el("a.button", { href: address({ page: "submit" }) }, "Submit a method"),
    ),
    entered.length > 0 && [
      section(
        "Found so far",
        "An entry is one method on one model, and only those that a maintainer has rerun count " +
          "here. It is better if its gain's 95% interval lies above zero on at least one board.",
        el("div.findings", {}, findings.map((finding) => findingCard(index, finding))),
      ),
      section(
        "The models side by side",
        "Each board's top entry. Scores are in percent and gains in points, with 95% intervals. " +
          "A dash stands for a run that nobody has made. Choose a model for its whole board.",
        leaders(index, entered),
        downloads("overview-table", "leaders", "the leaders"),
      ),
    ],
    open.length > 0 &&
      section(
        "Boards with no entry yet",
        "",
        el("div.tracks", {}, facts(open.map((track) => [track.title, track.question]))),
      ),
    section("Key", "", key(index)),
  ];
}

function findingCard(index, { question, winners, compared, uncompared, best }) {
  const tally = compared
    ? [el("b", {}, `${winners} of ${compared}`), compared === 1 ? " entry" : " entries"]
    : el("b", {}, "Not measured yet");
  return el(
    "article",
    {},
    el("h3", {}, question),
    el("p.tally", {}, tally),
    best && bestResult(index, best, winners ? "The largest gain" : "The closest"),
    compared > 0 &&
      uncompared > 0 &&
      note(`Not measured for ${counted(uncompared, "other entry", "other entries")}.`),
  );
}

function bestResult(index, { entry, board: id, gain, beyondFormat }, label) {
  const board = find(index.boards, "id", id, "board");
  return note(
    [`${label} is `, figure(gain), " points, by ", link({ entry, board: id }, entry)],
    [` on ${board.modelName} (`, link({ board: id }, board.title), ")."],
    beyondFormat && [" With answer format set aside, it is ", figure(beyondFormat), "."],
  );
}

function leaders(index, tracks) {
  const model = ({ id }) => {
    const board = find(index.boards, "id", id, "board");
    return twoLines(link({ board: id }, board.modelName), board.modelDetails.join(" · "));
  };
  const top = ({ id, leader, ranked, entries }) =>
    leader
      ? twoLines(link({ entry: leader.name, board: id }, leader.name), `of ${ranked} ranked`)
      : twoLines("none ranked", counted(entries, "entry", "entries"));
  const gain = (name) => explained(index, name, ({ leader }) => figure(leader?.figures[name]));
  const columns = [
    nameColumn("model", model),
    { label: "top entry", cell: top, style: "if-room" },
    ...["over base", "over random", "over prompt"].map(gain),
    numberColumn("steered score", ({ leader }) => figure(leader?.score)),
    numberColumn("base score", (board) => figure(board.base)),
    numberColumn("prompt score", (board) => figure(board.prompt)),
  ];
  const title = (track) => [el("b", {}, `${track.title}.`), ` ${track.question}`];
  return grid("Leaders", columns, tracks.map((track) => [title(track), track.boards]));
}
