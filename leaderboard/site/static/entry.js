// An entry, and one skill's responses with and without its steering.
"use strict";

const FIRST_ITEMS = 100;
const FILTERS = ["all", "helped", "hurt", "unchanged"];
const ENDINGS = { length: "ran out of tokens", looped: "ended in a loop" };

const trust = (entry) =>
  el(
    `span.badge.${entry.verified ? "better" : ""}`,
    {},
    entry.verified ? "verified" : "self-reported",
  );
const tile = (label, content) => el("div", {}, el("small", {}, label), content);
const outOf = (scores) => `${+scores.reduce((a, b) => a + b, 0).toFixed(2)} / ${scores.length}`;

async function entryPage(index, route) {
  const entry = await load(find(index.entries, "name", route.entry, "entry").id);
  if (route.skill) return skillPage(index, entry, route);
  const meaning = entry.verified
    ? "A maintainer has regenerated a sample of its responses."
    : "Its responses were scored again, but no maintainer has regenerated them.";
  return [
    heading(route.entry),
    el("p.note", {}, trust(entry), " ", meaning),
    facts(entry.card),
    entry.checks.length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, "What was checked"),
        el(
          "ul",
          {},
          entry.checks.map((c) => el("li", {}, c)),
        ),
      ),
    section(
      "Results",
      "",
      entry.placings.map((placing) => placingCard(index, placing)),
    ),
    section(
      "Directions",
      `The entry's files are in leaderboard/submissions/${route.entry}/.`,
      facts(entry.directions),
    ),
    section("Runs", "", entry.runs.map(runCard)),
  ];
}

function placingCard(index, placing) {
  const board = find(index.boards, "id", placing.board, "board");
  const result = ([column, found]) => found && tile(COLUMN_NAMES[column] ?? column, figure(found));
  const line = ({ name, gain, base, steered }) => [
    link({ entry: placing.name, board: board.id, skill: name }, name),
    ...[outOf(base), outOf(steered), figure(gain), gain.helped, gain.hurt],
  ];
  const columns = ["skill", "base", "steered", "gain", "helped", "hurt"];
  return el(
    "article",
    {},
    el("h3", {}, link({ board: board.id }, board.title)),
    el("p.note", {}, `${board.model} · ${placing.rank ? `rank ${placing.rank}` : placing.status}`),
    el("div.tiles", {}, Object.entries(placing.figures).map(result)),
    el(
      "details",
      {},
      el("summary", {}, "Skills and responses"),
      grid("Skills", columns, placing.skills.map(line), 1),
      el("p.note", {}, "These intervals are not corrected for the number of skills."),
    ),
  );
}

function runCard(run) {
  const part = (title, pairs) => pairs.length > 0 && [el("h4", {}, title), facts(pairs)];
  return el(
    "article",
    {},
    el("h3", {}, run.title, !run.ranked && el("small", {}, " on no board")),
    run.command && el("pre.command", {}, run.command),
    part("Steering", run.steering),
    el(
      "details",
      {},
      el("summary", {}, "Arms and setup"),
      part("Arms", run.arms),
      part("Setup", run.setup),
    ),
  );
}

async function skillPage(index, entry, route) {
  const board = find(index.boards, "id", route.board, "board");
  const placing = find(entry.placings, "board", board.id, "board");
  const skill = find(placing.skills, "name", route.skill, "skill");
  const [questions, base, steered] = await Promise.all(skill.texts.map(loadTexts));
  const words = "match" in placing.figures ? ["no match", "match"] : ["wrong", "right"];
  const effect = (n) =>
    ["hurt", "unchanged", "helped"][1 + Math.sign(skill.steered[n] - skill.base[n])];
  const numbers = (show) =>
    [...questions.keys()].filter((n) => show === "all" || effect(n) === show);
  const show = FILTERS.includes(route.show) ? route.show : "all";
  const item = (n) => {
    const [question, answer] = questions[n];
    const badge = el(
      `span.badge.${{ helped: "better", hurt: "worse" }[effect(n)] ?? ""}`,
      {},
      effect(n),
    );
    return el(
      "article.item",
      {},
      el("h2", {}, `Item ${n + 1} `, badge),
      el("p.question", {}, question),
      answer && el("p.note", {}, "Answer: ", el("code", {}, answer)),
      el(
        "div.pair",
        {},
        response("Base", base[n], skill.base[n], words),
        response("Steered", steered[n], skill.steered[n], words),
      ),
    );
  };
  const change = (changes) => go({ ...route, ...changes });
  const names = placing.skills.map(({ name }) => [name, name]);
  const counted = FILTERS.map((name) => [name, `${name} ${numbers(name).length}`]);
  const chosen = numbers(show);
  const count = (marks) => el("span.figure", {}, el("b", {}, outOf(marks)));
  return [
    el(
      "p.note",
      {},
      link({ board: board.id }, board.title),
      " / ",
      link({ entry: route.entry }, route.entry),
    ),
    heading(skill.name),
    el("p.note", {}, trust(entry), " ", board.model),
    el(
      "div.tiles",
      {},
      tile("base", count(skill.base)),
      tile("steered", count(skill.steered)),
      tile("gain", figure(skill.gain)),
    ),
    el(
      "div.choices",
      {},
      choice("skill", "Skill", names, skill.name, (name) => change({ skill: name })),
      toggles("show", "Show", counted, show, (name) => change({ show: name })),
    ),
    chosen.length
      ? chosen.slice(0, route.all ? undefined : FIRST_ITEMS).map(item)
      : el("p.empty", {}, `No item was ${show}.`),
    chosen.length > FIRST_ITEMS &&
      el(
        "button",
        { id: "all", click: () => change({ all: route.all ? "" : 1 }) },
        route.all ? "Show fewer items" : `Show all ${chosen.length} items`,
      ),
  ];
}

function response(arm, [text, extracted, ending], score, words) {
  const remarks = [extracted && `read as ${extracted}`, ENDINGS[ending]].filter(Boolean).join(", ");
  const verdict = el(score ? "span.better" : "span.worse", {}, words[score] ?? `scores ${score.toFixed(2)}`);
  return el(
    "div.response",
    {},
    el("h3", {}, `${arm} `, verdict, " ", el("small", {}, remarks)),
    el("pre", {}, text),
  );
}
