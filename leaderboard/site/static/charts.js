// The chart of gains, and that of gain against drift.
"use strict";

/** Round ticks that span zero and every interval, and where a value lies between their ends. */
function axisFor(estimates) {
  const ends = estimates.flatMap(({ value, low, high }) => [value, low ?? value, high ?? value]);
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => span / size <= 5.001);
  const first = Math.floor(low / step);
  const last = Math.max(Math.ceil(high / step), first + 1);
  const tick = (_, n) => +((first + n) * step).toPrecision(6);
  const at = (value) => `${(100 * (value / step - first)) / (last - first)}%`;
  return {
    ticks: Array.from({ length: last - first + 1 }, tick),
    at,
    between: ({ low, high }) => ({
      "--low": low === null ? "0%" : at(low),
      "--high": high === null ? "100%" : at(high),
    }),
  };
}

const gainTick = (tick) => signed(tick > 0 ? `+${tick}` : tick);
const rowStyle = (row) =>
  `${row.kind === "entry" ? "" : "control"}.${row.verified ? "" : "unverified"}`;
const chartName = (row) => [row.name, !row.verified && el("small", {}, " self-reported")];

function gainChart(rows, column) {
  const shown = rows.filter((row) => row.figures[column]);
  const { ticks, at, between } = axisFor(shown.map((row) => row.figures[column]));
  const line = (row) => {
    const gain = row.figures[column];
    const marks = [
      ticks.map((tick) => el(tick ? "i.rule" : "i.rule.zero", { "--at": at(tick) })),
      el("i.interval", between(gain)),
      el("i.point", { "--at": at(gain.value) }),
    ];
    return el(
      `div.line.${rowStyle(row)}`,
      {},
      el("span.name", {}, chartName(row)),
      el("span.plot", { "aria-hidden": true }, marks),
      figure(gain),
    );
  };
  const labels = ticks.map((tick) => el("span.tick", { "--at": at(tick) }, gainTick(tick)));
  const axis = el("div.line", { "aria-hidden": true }, el("span.plot", {}, labels));
  return el("div.chart.gains", {}, shown.map(line), axis);
}

/** A, B, … Z, then AA. Numbers would be taken for ranks. */
const letter = (n) =>
  (n < 26 ? "" : letter(Math.floor(n / 26) - 1)) + String.fromCharCode(65 + (n % 26));

/** Points lie too close for their names, so each has a letter, which a table beside it explains. */
function driftChart(rows) {
  const points = rows
    .map((row) => ({ row, gain: row.figures["over base"], drift: row.figures.drift }))
    .filter(({ gain, drift }) => gain && drift)
    .map((point, n) => ({ ...point, letter: letter(n) }));
  if (!points.length) return nothing("No entry on this board has measured its drift yet.");
  const prompt = rows.find((row) => row.kind === "prompt").figures["over base"];
  const name = ({ row, letter }) => [el("b", {}, letter), " ", chartName(row)];
  const columns = [
    nameColumn("name", name),
    numberColumn("over base", ({ gain }) => figure(gain)),
    numberColumn("drift", ({ drift }) => figure(drift)),
  ];
  return el(
    "div.trade-off",
    {},
    scatter(points, prompt),
    grid("Gain against drift", columns, [["", points]]),
  );
}

function scatter(points, prompt) {
  const x = axisFor(points.map(({ drift }) => ({ ...drift, low: Math.max(0, drift.low) })));
  const y = axisFor([...points.map(({ gain }) => gain), { value: prompt?.value ?? 0 }]);
  const mark = ({ row, gain, drift, letter }) =>
    el(
      `span.mark.${rowStyle(row)}`,
      { "--x": x.at(drift.value), "--y": y.at(gain.value) },
      el("i.across", x.between(drift)),
      el("i.upright", y.between(gain)),
      el("b", { title: row.name }, letter),
    );
  const level = (style, value, label) =>
    el(`span.level.${style}`, { "--y": y.at(value) }, el("small", {}, label));
  return el(
    "div.chart",
    { "aria-hidden": true },
    el("small", {}, "gain over base, in points"),
    el(
      "div.scatter",
      {},
      x.ticks.map((tick) => el("span.post", { "--x": x.at(tick) }, el("small", {}, signed(tick)))),
      y.ticks.map((tick) => level(tick ? "" : "zero", tick, gainTick(tick))),
      prompt && level("prompt", prompt.value, "the best prompt"),
      points.map(mark),
    ),
    el("small.caption", {}, "drift, in nats a token"),
  );
}
