// The key to the columns, the controls and the words of the trade.
"use strict";

const columnLabel = (index, name) => index.glossary.Columns[name].label ?? name;

/** A column that the glossary names and explains. */
function explained(index, name, cell, style = "number") {
  const hint = index.glossary.Columns[name].meaning;
  return { label: columnLabel(index, name), hint, cell, style };
}

const figureColumn = (index, name) => explained(index, name, (row) => figure(row.figures[name]));

const sizeColumn = (index) =>
  explained(index, "parameters", (row) => row.parameters?.toLocaleString("en"));

/** Every term for which `wanted(name, group)` holds. */
function key(index, wanted = () => true) {
  const part = ([group, terms]) => {
    const shown = Object.entries(terms).filter(([name]) => wanted(name, group));
    const pairs = shown.map(([name, { label, meaning }]) => [label ?? name, meaning]);
    return el("div", {}, el("h3", {}, group), facts(pairs));
  };
  return el("div.key", {}, Object.entries(index.glossary).map(part));
}
