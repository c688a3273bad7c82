// Building blocks. Strings become text nodes and are never parsed, so markup in them stays text.
"use strict";

/** An element from "tag.class.class", its attributes or listeners, and its children. */
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const address = (route) => `#${new URLSearchParams(route)}`;
const link = (route, ...children) => el("a", { href: address(route) }, children);
const signed = (text) => String(text).replaceAll("-", "−");

/** The page's heading, which takes the focus after a link is followed. */
function heading(text) {
  document.title = `${text} · SkillBench`;
  return el("h1", { tabindex: -1 }, text);
}

function section(title, note, ...children) {
  return el("section", {}, el("h2", {}, title), note && el("p.note", {}, note), children);
}

/** A wide table scrolls within the page, by keyboard too. */
function scrolling(label, table) {
  return el("div.scroll", { role: "region", "aria-label": label, tabindex: 0 }, table);
}

/** Each row starts with its heading. Columns from `numbersFrom` on are aligned right. */
function grid(label, columns, rows, numbersFrom = columns.length) {
  const cell = (tag, scope, content, n) =>
    el(n >= numbersFrom ? `${tag}.number` : tag, { scope }, content);
  const line = (row) => row.map((c, n) => (n ? cell("td", null, c, n) : cell("th", "row", c, n)));
  const head = el(
    "thead",
    {},
    el(
      "tr",
      {},
      columns.map((c, n) => cell("th", "col", c, n)),
    ),
  );
  const body = el(
    "tbody",
    {},
    rows.map((row) => el("tr", {}, line(row))),
  );
  return scrolling(label, el("table", {}, head, body));
}

/** A value with its interval. Weight and colour mark a gain that a paired test tells from zero. */
function figure(found) {
  if (!found) return el("span.muted", { title: "not available" }, "–");
  const [value, ...interval] = signed(found.text).split(" ");
  const title = "helped" in found ? `${found.helped} items helped, ${found.hurt} hurt` : null;
  const parts = [el("b", {}, value), " ", el("small", {}, interval.join(" "))];
  return el(`span.figure.${found.verdict ?? ""}`, { title }, parts);
}

/** Names with their values. Only a web address becomes a link. */
function facts(pairs) {
  const linked = (text) =>
    /^https?:\/\/\S+$/.test(text)
      ? el("a", { href: text, rel: "nofollow noreferrer" }, text)
      : text;
  const pair = ([name, text]) => [el("dt", {}, name), el("dd", {}, linked(text))];
  return el("dl", {}, pairs.map(pair));
}

/** `options` are pairs of a value and its label. */
function choice(id, label, options, chosen, choose) {
  const option = ([value, text]) =>
    el("option", { value, selected: value === chosen ? "" : null }, text);
  const change = (event) => choose(event.target.value);
  const select = el("select", { id, change }, options.map(option));
  return el("div.choice", {}, el("label", { for: id }, label), select);
}

/** Buttons of which one is pressed. */
function toggles(id, label, options, chosen, choose) {
  const button = ([value, text], n) =>
    el(
      "button",
      { id: `${id}-${n}`, "aria-pressed": value === chosen, click: () => choose(value) },
      text,
    );
  return el("div.toggles", { role: "group", "aria-label": label }, options.map(button));
}
