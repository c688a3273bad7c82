// What is shown follows from the address alone, so every view can be linked to.
"use strict";

const PAGES = {
  overview: overviewPage,
  boards: boardPage,
  entries: entriesPage,
  submit: submitPage,
  reported: reportedPage,
};

/** Where the visitor left each step of the browser's history, so that Back returns there. */
const places = new Map();
let shownStep = null;
let latestRender = 0;

function find(things, field, value, what) {
  const thing = things.find((each) => each[field] === value);
  if (!thing) throw new Error(`There is no ${what} ${value} here. It may have been withdrawn.`);
  return thing;
}

/** The tab that a route belongs to, and the function that makes its page. */
function pageFor(route) {
  if (route.entry) return ["entries", route.skill ? skillPage : entryPage];
  const tab = Object.hasOwn(PAGES, route.page) ? route.page : route.board ? "boards" : "overview";
  return [tab, PAGES[tab]];
}

/** For a control within a page: the visitor's place stays as it is. */
function go(route, { remember = false } = {}) {
  if (remember) history.pushState(null, "", address(route));
  else history.replaceState(history.state, "", address(route));
  render({ stay: true });
}

async function render({ stay = false } = {}) {
  const thisRender = ++latestRender;
  const [main, hash] = [document.querySelector("main"), location.hash];
  if (!main.ariaBusy) places.set(shownStep, currentPlace());
  main.ariaBusy = true;
  if (!history.state) history.replaceState({ step: Math.random() }, "");
  const route = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const [tab, page] = pageFor(route);
  let content;
  try {
    const index = await load("index");
    showRepository(index.repository);
    content = await page(index, route);
  } catch (error) {
    content = [heading("Not found"), el("p.empty", { role: "alert" }, error.message)];
  }
  if (thisRender !== latestRender) return; // another view was chosen while this one loaded
  main.replaceWith(el("main", { "data-address": hash }, content));
  document.title = `${document.querySelector("h1").textContent} · SkillBench`;
  for (const anchor of document.querySelectorAll("nav a")) {
    anchor.ariaCurrent = anchor.dataset.page === tab ? "page" : null;
  }
  const place = places.get(stay ? shownStep : history.state.step);
  if (place) returnTo(place);
  else if (shownStep) startAtHeading();
  shownStep = history.state.step;
}

function startAtHeading() {
  scrollTo(0, 0);
  document.querySelector("h1").focus({ preventScroll: true });
}

function showRepository(repository) {
  const words = repository ? ["Code, data and entries: ", outward(repository, repository)] : [];
  document.getElementById("repository").replaceChildren(...words);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => render());
render();
