// Tables, and the buttons that take one away. A cell holds no block, so a copied row is one line.
"use strict";

const FORMATS = [
  ["csv", "CSV", "csv"],
  ["markdown", "Markdown", "md"],
  ["latex", "LaTeX", "tex"],
];

/**
 * Each of `columns` has a `label` and gives a row's `cell`. Its `style` may be "name", for the
 * cell that heads a row and stays in view, or another class of tables.css, such as "number".
 * `groups` are pairs of a title and rows.
 */
function grid(label, columns, groups, attributes = {}) {
  const top = ({ label, style = "", hint, order }) =>
    el(`th.${style}`, { scope: "col", title: hint, "aria-sort": order }, label);
  const cell = ({ cell, style = "" }, row) =>
    style === "name"
      ? el("th.name", { scope: "row" }, cell(row))
      : el(`td.${style}`, {}, cell(row));
  const line = (row) => el("tr", {}, columns.map((column) => cell(column, row)));
  const band = (title) =>
    el("th", { scope: "rowgroup", colspan: columns.length }, el("span", {}, title));
  const body = ([title, rows]) =>
    rows.length > 0 && el("tbody", {}, title && el("tr.group", {}, band(title)), rows.map(line));
  const head = el("thead", {}, el("tr", {}, columns.map(top)));
  return scrolling(label, el("table", attributes, head, groups.map(body)));
}

/** A wide table scrolls within the page, by keyboard too. */
function scrolling(label, table) {
  return el("div.scroll", { role: "region", "aria-label": label, tabindex: 0 }, table);
}

const nameColumn = (label, cell) => ({ label, cell, style: "name" });
const numberColumn = (label, cell) => ({ label, cell, style: "number" });

/** A name, with a remark on the line below it. */
const twoLines = (name, remark) => el("span.lines", {}, name, " ", el("small", {}, remark));

/** `piece` holds the table in each format, as the reports write it. */
function downloads(piece, fileName, what) {
  const save = async (format, suffix, status) => {
    try {
      const href = URL.createObjectURL(new Blob([(await load(piece))[format]]));
      el("a", { href, download: `skillbench-${fileName}.${suffix}` }).click();
      status.textContent = "";
    } catch (error) {
      status.textContent = error.message;
    }
  };
  const status = el("span.worse", { role: "status" });
  const button = ([format, label, suffix]) =>
    el("button", { click: () => save(format, suffix, status) }, label);
  const group = { role: "group", "aria-label": `Download ${what}` };
  return el("div.downloads", group, status, "Download", FORMATS.map(button));
}
