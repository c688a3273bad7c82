// An entry's page: its card, its audit on each board, how to use it, and its runs.
"use strict";

const VERDICT_TONES = { yes: "better", no: "worse" };

const trust = (entry) => (entry.verified ? badge("verified", "better") : badge("self-reported"));

async function loadEntry(index, name) {
  const listed = find(index.entries, "name", name, "entry");
  return { ...listed, ...(await load(listed.id)) };
}

async function entryPage(index, route) {
  const entry = await loadEntry(index, route.entry);
  const sample = entry.rerun ? entry.rerun.toLocaleString("en") : "a sample";
  const meaning = entry.verified
    ? `A maintainer has generated ${sample} of its responses again.`
    : "Its responses were scored again, but no maintainer has generated them again.";
  return [
    heading(entry.name),
    entry.description && el("p.lead.verbatim", {}, entry.description),
    note(trust(entry), " ", meaning),
    entry.flags.map((flag) => note(badge("flagged", "worse"), " ", flag)),
    facts(entry.card),
    entry.checks.length > 0 &&
      fold("What was checked", el("ul", {}, entry.checks.map((check) => el("li", {}, check)))),
    entry.placings.length > 0 && auditSection(index, entry, route),
    usageSection(entry),
    runsSection(entry),
  ];
}

function auditSection(index, entry, route) {
  const placing = route.board
    ? find(entry.placings, "board", route.board, "result on the board")
    : entry.placings[0];
  const boardOf = ({ board }) => find(index.boards, "id", board, "board");
  const models = new Set(entry.placings.map((each) => boardOf(each).model));
  const option = ({ id, title, model }) => [id, models.size > 1 ? `${title}: ${model}` : title];
  const options = entry.placings.map(boardOf).map(option);
  const board = boardOf(placing);
  const choose = (id) => go({ ...route, board: id });
  const scores = Object.entries(placing.figures).filter(
    ([name, estimate]) => estimate && name !== "drift" && !/^over \w+$/.test(name),
  );
  return section(
    "Audit",
    "Each gain is paired by item, in points, with its 95% interval. The answer is yes if that " +
      `lies above 0, and no if it lies below +${index.smallestGain}. Otherwise there are too few ` +
      "items to tell.",
    options.length > 1 && toggles("placing", "Board", options, board.id, choose),
    el(
      "p",
      {},
      link({ board: board.id }, board.title),
      ` · ${board.model} · ${placing.rank ? `rank ${placing.rank}` : placing.status}`,
    ),
    el("div.tiles", {}, scores.map(([name, each]) => tile(columnLabel(index, name), figure(each)))),
    placing.trainedOn.length > 0 && note(`It was trained on ${placing.trainedOn.join(", ")}.`),
    auditTable(placing.audit),
    downloads(`${entry.id}-audit`, `audit-${entry.name}`, "the audit"),
    skillsFold(board, placing),
  );
}

function auditTable(answers) {
  const verdict = ({ verdict }) => verdict && badge(verdict, VERDICT_TONES[verdict]);
  const columns = [
    nameColumn("question", ({ question }) => question),
    { label: "answer", cell: verdict },
    numberColumn("figure", (answer) => figure(answer.figure)),
    { label: "remark", cell: ({ remark }) => signedFigures(remark), style: "remark" },
  ];
  return grid("Audit", columns, [["", answers]], { class: "audit" });
}

/** A sentence, with a true minus sign before each negative number. */
const signedFigures = (text) => text.replace(/(?<!\w)-(?=\d)/g, "−");

function skillsFold(board, placing) {
  const open = ({ name }) =>
    link({ entry: placing.name, board: board.id, skill: name }, breakable(name));
  const count = (arm) => numberColumn(arm, (skill) => outOf(skill[arm].scores[board.metric]));
  const columns = [
    nameColumn("skill", open),
    numberColumn("gain", ({ gain }) => figure(gain)),
    ...["base", "steered"].map(count),
    ...["helped", "hurt"].map((effect) => numberColumn(effect, ({ gain }) => gain[effect])),
  ];
  return fold(
    "Skills and responses",
    grid("Skills", columns, [["", placing.skills]]),
    note(MEANS_OVER_SKILLS, " These intervals are not corrected for the number of skills."),
  );
}

function usageSection(entry) {
  const { address, download, program } = entry.directions;
  const clone = link({ page: "submit" }, "a clone");
  const file = { href: download, download: "directions.safetensors" };
  return section(
    "Steer with it",
    ["In the root of ", clone, ", these lines steer the model with the settings of its run."],
    listing(program),
    download
      ? el(
          "p.actions",
          {},
          el("a.button", file, "Download the direction file"),
          el("small", {}, "To use it outside a clone, give its path to open_directions."),
        )
      : note("The direction file is on the Hugging Face Hub, at ", el("code", {}, address), "."),
    fold("The file's origin and hashes", facts(entry.hashes)),
  );
}

function runsSection({ runs }) {
  const part = (title, pairs) => pairs.length > 0 && [el("h4", {}, title), facts(pairs)];
  const settings = (run) =>
    fold(
      `Settings of ${run.study}, on ${run.model}`,
      [part("Setup", run.setup), part("Arms", run.arms), part("Steering", run.steering)],
    );
  const ranked = runs.filter((run) => run.command);
  const others = runs.filter((run) => !run.command);
  return section(
    "Run it again",
    "Each command makes one of its ranked runs again, in the root of a clone.",
    ranked.map((run) => el("div.run", {}, el("pre.command", {}, run.command), settings(run))),
    others.length > 0 && fold(counted(others.length, "further run"), others.map(settings)),
  );
}
