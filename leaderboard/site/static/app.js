// What is shown follows from the address alone, so every view can be linked to.
"use strict";

const PAGES = { boards: boardPage, entry: entryPage, entries: entriesPage, reported: reportedPage };

function find(things, field, value, what) {
  const found = things.find((thing) => thing[field] === value);
  if (!found) throw new Error(`There is no ${what} ${value} here. It may have been withdrawn.`);
  return found;
}

function entriesPage(index) {
  const line = (entry) => [link({ entry: entry.name }, entry.name), entry.method, trust(entry)];
  const refused = index.refused.map(({ name, cause }) => [name, cause]);
  return [
    heading("Entries"),
    grid("Entries", ["name", "method", "status"], index.entries.map(line)),
    refused.length > 0 &&
      section(
        "Left out",
        "These submissions did not pass verification.",
        grid("Left out", ["name", "cause"], refused),
      ),
  ];
}

function reportedPage({ reported: [headlines, ...details] }) {
  const table = ({ title, columns, rows }) =>
    grid(
      title,
      columns,
      rows.map((row) => row.map((c) => c.replace(/^-/, "−"))),
      columns.indexOf("base"),
    );
  return [
    heading(headlines.title),
    el("p.note", {}, headlines.note),
    table(headlines),
    details.map((each) => el("details", {}, el("summary", {}, each.title), table(each))),
  ];
}

/** For a control within a page: the focus and the scroll position stay where they are. */
function go(route, { remember = false } = {}) {
  history[remember ? "pushState" : "replaceState"](null, "", address(route));
  render(() => {});
}

async function render(arrived) {
  const hash = location.hash;
  const route = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const page = route.entry ? "entry" : Object.hasOwn(PAGES, route.page) ? route.page : "boards";
  let content;
  try {
    content = await PAGES[page](await load("index"), route);
  } catch (error) {
    content = [heading("Not found"), el("p.empty", { role: "alert" }, error.message)];
  }
  if (hash !== location.hash) return; // another view was chosen while this one loaded
  const focused = document.activeElement.id;
  const scrolled = document.querySelector(".scroll")?.scrollLeft;
  document.querySelector("main").replaceWith(el("main", { "data-address": hash }, content));
  if (focused) {
    document.querySelector(".scroll")?.scrollTo(scrolled, 0);
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.page === (page === "entry" ? "entries" : page) ? "page" : null;
  }
  arrived();
}

addEventListener("hashchange", () =>
  render(() => {
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true });
  }),
);
render(() => {});
