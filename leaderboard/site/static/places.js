// A visitor's place in a view: what is open, what has the focus, and how far each part is scrolled.
"use strict";

const inMain = (selector) => [...document.querySelectorAll(`main :is(${selector})`)];
const FOCUSABLE = "a, button, select, summary, [tabindex]";

function currentPlace() {
  return {
    top: scrollY,
    open: inMain("details").map((details) => details.open),
    offsets: inMain(".scroll").map((region) => [region.scrollLeft, region.scrollTop]),
    focusedId: document.activeElement.id,
    focusedNumber: inMain(FOCUSABLE).indexOf(document.activeElement),
  };
}

/** A control may move when it is used, so it has an id. Anything else is known by its position. */
function returnTo({ top, open, offsets, focusedId, focusedNumber }) {
  inMain("details").forEach((details, n) => (details.open = open[n]));
  inMain(".scroll").forEach((region, n) => region.scrollTo(...(offsets[n] ?? [0, 0])));
  const focused = document.getElementById(focusedId) ?? inMain(FOCUSABLE)[focusedNumber];
  focused?.focus({ preventScroll: true });
  scrollTo(0, top);
}
