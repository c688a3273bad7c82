// One skill's items, each with its responses without and with an entry's steering.
"use strict";

const FIRST_ITEMS = 100;
const FILTERS = ["all", "helped", "hurt", "unchanged"];
const EFFECT_TONES = { helped: "better", hurt: "worse" };
const ENDINGS = { length: "ran out of tokens", looped: "ended in a loop" };

const outOf = (scores) => `${+scores.reduce((a, b) => a + b, 0).toFixed(2)} / ${scores.length}`;

async function skillPage(index, route) {
  const entry = await loadEntry(index, route.entry);
  const hasSkill = ({ skills }) => skills.some(({ name }) => name === route.skill);
  const placing = route.board
    ? find(entry.placings, "board", route.board, "result on the board")
    : entry.placings.find(hasSkill);
  const skill = find(placing?.skills ?? [], "name", route.skill, "skill");
  const board = find(index.boards, "id", placing.board, "board");
  const items = await loadItems(skill, board.metric);
  const having = (effect) => items.filter((item) => effect === "all" || item.effect === effect);
  const show = FILTERS.includes(route.show) ? route.show : "all";
  const change = (changes) => go({ ...route, board: board.id, ...changes });
  const names = placing.skills.map(({ name }) => [name, name]);
  const filters = FILTERS.map((effect) => [effect, `${effect} ${having(effect).length}`]);
  const chosen = having(show);
  const count = (arm) =>
    tile(arm, el("span.figure", {}, el("b", {}, outOf(skill[arm].scores[board.metric]))));
  const trail = [
    link({ board: board.id }, board.title),
    " / ",
    link({ entry: entry.name, board: board.id }, entry.name),
  ];
  return [
    note(trail),
    heading(skill.name),
    note(trust(entry), " ", board.model),
    el("div.tiles", {}, count("base"), count("steered"), tile("gain", figure(skill.gain))),
    el(
      "div.choices",
      {},
      choice("skill", "Skill", names, skill.name, (name) => change({ skill: name })),
      toggles("show", "Show", filters, show, (effect) => change({ show: effect })),
    ),
    chosen.length
      ? chosen.slice(0, route.all ? undefined : FIRST_ITEMS).map(itemCard)
      : nothing(`No item was ${show}.`),
    chosen.length > FIRST_ITEMS && showAll(route, `${chosen.length} items`, change),
  ];
}

/** Each item with both responses, their scores by metric, and what steering did to it. */
async function loadItems(skill, metric) {
  const responses = async ({ texts, scores }) =>
    (await loadTexts(texts)).map(([text, extracted, ending], n) => {
      const own = Object.entries(scores).map(([name, values]) => [name, values[n]]);
      return { text, extracted, ending, scores: Object.fromEntries(own) };
    });
  const [items, base, steered] = await Promise.all([
    load(skill.items),
    responses(skill.base),
    responses(skill.steered),
  ]);
  return items.map((item, n) => {
    const move = Math.sign(steered[n].scores[metric] - base[n].scores[metric]);
    const effect = ["hurt", "unchanged", "helped"][1 + move];
    return { ...item, number: n + 1, base: base[n], steered: steered[n], effect };
  });
}

function itemCard({ number, effect, question, prompt, answer, approaches, base, steered }) {
  const response = (arm, { text, extracted, ending, scores }) => {
    const verdicts = approaches ? codeVerdicts(scores, approaches) : answerVerdicts(scores);
    const said = verdicts.map(([words, tone]) => [" · ", el(`span.${tone}`, {}, words)]);
    const remarks = [extracted && `read as ${extracted}`, ENDINGS[ending]].filter(Boolean);
    return el(
      "div.response",
      {},
      el("h3", {}, arm, said, " ", el("small", {}, remarks.join(", "))),
      el("pre", {}, text),
    );
  };
  return el(
    "article.item",
    {},
    el("h2", {}, `Item ${number} `, badge(effect, EFFECT_TONES[effect])),
    el("p.verbatim", {}, question),
    answer && note("Answer: ", el("code", {}, answer)),
    approaches && note("Wanted: ", el("b", {}, approaches[0])),
    el("div.pair", {}, response("Base", base), response("Steered", steered)),
    fold("The whole prompt", el("pre.prompt", {}, prompt)),
  );
}

/** Verdicts are pairs of words and their tone. */
function answerVerdicts({ acc, acc_lenient }) {
  if (acc) return [["right", "better"]];
  return [acc_lenient ? ["right, but not in a box", "muted"] : ["wrong", "worse"]];
}

function codeVerdicts({ match, opposite, parsed, passed }, [wanted, other]) {
  const taken = [match && wanted, opposite && other].filter(Boolean).join(" and ");
  const tests = { 0: ["fails its tests", "worse"], 1: ["passes its tests", "better"] };
  const judged = parsed ? `judged as ${taken || "neither approach"}` : "no whole solution";
  return [[judged, match ? "better" : "worse"], tests[passed] ?? ["tests not run", "muted"]];
}
