/** A clip card plays while it is pointed at or has the focus, and fetches its forecast as it nears the view. */

import { showForecast } from "../forecasting/card.js";
import { Screen } from "./screen.js";

/** A pointer that only passes over a card loads nothing. */
const HOVER_MS = 200;

export function mountCards() {
  // One at a time, so that forecasts never hold up the pictures.
  let queue = Promise.resolve();
  /** @param {IntersectionObserverEntry[]} entries */
  function onSight(entries) {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      inView.unobserve(target);
      queue = queue.then(() => showForecast(target));
    }
  }
  const inView = new IntersectionObserver(onSight, { rootMargin: "400px" });
  for (const line of document.querySelectorAll("[data-forecast]")) inView.observe(line);
  for (const card of document.querySelectorAll("article")) if (card.dataset.case) playOnHover(card);
}

/** @param {HTMLElement} card */
function playOnHover(card) {
  const picture = /** @type {HTMLElement} */ (card.querySelector(".screen"));
  const screen = new Screen(picture);
  let visit = new AbortController();
  function leave() {
    visit.abort();
    screen.clear();
  }
  function enter() {
    leave();
    const { signal } = (visit = new AbortController());
    setTimeout(() => screen.play([card], signal), HOVER_MS);
  }
  for (const type of ["pointerenter", "focus"]) picture.addEventListener(type, enter);
  for (const type of ["pointerleave", "blur"]) picture.addEventListener(type, leave);
}
