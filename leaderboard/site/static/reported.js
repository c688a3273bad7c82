// The figures of the published study, which are never ranked.
"use strict";

async function reportedPage() {
  const [headlines, ...bySkill] = await load("reported");
  const numbers = ({ columns }) =>
    columns
      .slice(columns.indexOf("base"))
      .map((name) => numberColumn(name, (row) => signed(row[name]) || missing()));
  const studies = [...new Set(headlines.rows.map((row) => row.study))];
  const groups = studies.map((study) => [study, headlines.rows.filter((r) => r.study === study)]);
  const model = nameColumn("model", (row) => twoLines(row.model, row.task));
  const skill = nameColumn("skill", (row) => breakable(row.skill));
  const details = (table, n) =>
    fold(
      table.title,
      grid(table.title, [skill, ...numbers(table)], [["", table.rows]]),
      downloads(`reported-${n + 1}`, `reported-${n + 1}`, table.title),
    );
  return [
    heading(headlines.title),
    note(headlines.note, " Scores are in percent, and gains in points over base."),
    grid(headlines.title, [model, ...numbers(headlines)], groups),
    downloads("reported-0", "reported", "the reported figures"),
    bySkill.map(details),
  ];
}
