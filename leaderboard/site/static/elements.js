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
const counted = (count, noun, plural = `${noun}s`) => `${count} ${count === 1 ? noun : plural}`;

/** The page's heading, which takes the focus after a link is followed. */
const heading = (text) => el("h1", { tabindex: -1 }, breakable(text));

function section(title, about, ...children) {
  return el("section", {}, el("h2", {}, title), about && note(about), children);
}

const note = (...children) => el("p.note", {}, children);
const nothing = (...children) => el("p.empty", {}, children);
const fold = (title, ...children) => el("details", {}, el("summary", {}, title), children);
const badge = (text, tone) => el(`span.badge.${tone ?? ""}`, {}, text);
const tile = (label, content) => el("div", {}, el("small", {}, label), " ", content);
const missing = () => el("span.muted", { title: "no figure" }, "–");
const outward = (href, text) => el("a", { href, rel: "nofollow noreferrer" }, text);

/** Lines for a shell or for Python. They scroll, since a wrapped line would look like two. */
const listing = (text) => el("pre.listing", { tabindex: 0 }, text);

/** A name that may wrap after each underscore or slash, and nowhere else within a word. */
const breakable = (name) => name.split(/(?<=[_/])/).map((word) => [word, el("wbr")]);

/** A value with its interval. Weight and colour mark a gain that a paired test tells from zero. */
function figure(estimate) {
  if (!estimate) return missing();
  const [value, ...interval] = signed(estimate.text).split(" ");
  const title =
    "helped" in estimate ? `${estimate.helped} items helped, ${estimate.hurt} hurt` : null;
  const parts = [el("b", {}, value), " ", el("small", {}, interval.join(" "))];
  return el(`span.figure.${estimate.verdict ?? ""}`, { title }, parts);
}

/** Names with their values. Only a web address becomes a link. */
function facts(pairs) {
  const linked = (text) => (/^https?:\/\/\S+$/.test(text) ? outward(text, text) : text);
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

/** The button that shows the rest of a long list, and hides it again. */
function showAll(route, things, change) {
  const click = () => change({ all: route.all ? "" : 1 });
  return el("button", { id: "all", click }, route.all ? "Show fewer" : `Show all ${things}`);
}
