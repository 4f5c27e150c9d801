/** Teaching mode. The markup that it fills is templates/forecasting/teaching.html. */

import { byId, el, fill, setText } from "../editor/ui/dom.js";
import { pathText } from "../editor/ui/format.js";
import { Screen } from "../library/screen.js";
import { api } from "../web/api.js";
import { offerChoices } from "./choices.js";
import { levelView } from "./views.js";
import { caveats, clock } from "./words.js";

/** @typedef {{ after: number, asked: number, right: number, forecasts: number, forecastsRight: number }} Score */

const root = byId("teaching");
const { case: caseId, level } = root.dataset;
const levelNames = [...byId("teaching-levels").children].map(({ textContent }) => textContent ?? "");
const screen = new Screen(byId("teaching-screen"));
const firstSecond = Math.max(Math.floor(Number(new URLSearchParams(location.search).get("t"))) || 0, 0);

/** @param {number} after @returns {Score} */
const freshScore = (after) => ({ after, asked: 0, right: 0, forecasts: 0, forecastsRight: 0 });
/** Kept in the tab's history, so that a reload goes on where it was. @type {Score} */
let score = history.state ?? freshScore(firstSecond);
let visit = new AbortController();
let replay = () => {};

async function ask() {
  const signal = interrupt();
  replay = () => {}; // playing the last question again would call off this request
  showOnly("teaching-waiting");
  screen.clear();
  try {
    const url = `/api/cases/${caseId}/question/?level=${level}&after=${score.after}`;
    /** @type {{ question: Question | null }} */
    const { question } = await api("GET", url, undefined, { signal });
    if (question) pose(question);
    else finish();
  } catch (error) {
    if (signal.aborted) return;
    setText(byId("teaching-reason"), /** @type {Error} */ (error).message);
    showOnly("teaching-refusal");
  }
}

/** @param {Question} question */
function pose(question) {
  const { now, since, start, stop, earlier, choices } = question;
  setText(byId("teaching-now"), pathText(now.names));
  setText(byId("teaching-when"), `At ${clock(stop)}, after ${clock(stop - since)} of`);
  const before = earlier.map(({ names }) => beside(now, names));
  setText(byId("teaching-earlier"), before.length ? `Before that: ${before.join(", then ")}.` : "");
  offerChoices(byId("teaching-choices"), choices, now.names, levelNames, (picked) => reveal(question, picked));
  showOnly("teaching-question", question.has_video);
  byId("teaching-choices").focus({ preventScroll: true });
  play(question, start, stop, "Stopped just before the change.");
}

/** @param {Question} question @param {string[]} picked */
function reveal(question, picked) {
  const { now, answer, forecast, forecaster, stop, change, end } = question;
  const isAnswer = (/** @type {string[] | undefined} */ names) =>
    JSON.stringify(names) === JSON.stringify(answer.names);
  const guess = forecast?.next.at(0);
  keep({
    after: stop,
    asked: score.asked + 1,
    right: score.right + Number(isAnswer(picked)),
    forecasts: score.forecasts + Number(!!forecast),
    forecastsRight: score.forecastsRight + Number(isAnswer(guess?.names)),
  });
  setText(byId("teaching-answer"), pathText(answer.names));
  setText(byId("teaching-change"), `At ${clock(change)} came`);
  fill(
    byId("teaching-verdicts"),
    verdictView("You", beside(now, picked), isAnswer(picked)),
    guess && verdictView("The forecast", beside(now, guess.names), isAnswer(guess.names)),
  );
  fill(
    byId("teaching-forecast"),
    forecast && levelView(forecast, { isRevealed: true }),
    el("small", {}, forecaster ? caveats({ state_from: "person", forecaster }) : "There is no forecast here."),
  );
  showOnly("teaching-result", question.has_video);
  byId("teaching-next").focus({ preventScroll: true });
  play(question, stop, end, "");
}

/** @param {string} who @param {string} said @param {boolean} isRight */
const verdictView = (who, said, isRight) =>
  el("li", { className: isRight ? "right" : "wrong" }, isRight ? `${who} got it right.` : `${who} said ${said}.`);

/** A path without the upper levels that it shares with the present one. @param {ForecastStep} now @param {string[]} names */
const beside = (now, names) => pathText(names.slice(names.findIndex((name, level) => name !== now.names[level])));

function finish() {
  const none = "There is no checked change to ask about on this level, from here on.";
  setText(byId("teaching-summary"), score.asked ? "That was the last change in this case." : none);
  showOnly("teaching-end");
}

/** @param {Question} question @param {number} start @param {number} end @param {string} afterwards */
async function play(question, start, end, afterwards) {
  replay = () => play(question, start, end, afterwards);
  if (!question.has_video) return;
  const signal = interrupt();
  const clip = el("span");
  Object.assign(clip.dataset, { case: caseId, start, end });
  setText(byId("teaching-playing"), "Playing…");
  await screen.play([clip], signal);
  if (!signal.aborted) setText(byId("teaching-playing"), afterwards);
}

function interrupt() {
  visit.abort();
  return (visit = new AbortController()).signal;
}

/** @param {string} id @param {boolean} [hasVideo] */
function showOnly(id, hasVideo) {
  for (const section of byId("teaching-side").querySelectorAll("[data-stage]"))
    section.toggleAttribute("hidden", section.id !== id);
  if (id === "teaching-waiting") return;
  byId("teaching-video").hidden = !hasVideo;
  if (root.getBoundingClientRect().bottom > innerHeight || scrollY > root.offsetTop) root.scrollIntoView();
}

/** @param {Score} newScore */
function keep(newScore) {
  history.replaceState((score = newScore), "");
  setText(byId("teaching-you"), `${score.right} of ${score.asked}`);
  setText(byId("teaching-rival"), `${score.forecastsRight} of ${score.forecasts}`);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...root.querySelectorAll("button")].filter((each) => each.offsetParent);
  const bound = buttons.find(({ ariaKeyShortcuts }) => ariaKeyShortcuts === event.key.toUpperCase());
  const choices = buttons.filter((each) => byId("teaching-choices").contains(each));
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (bound) bound.click();
  else if (step && choices.length) {
    const focused = choices.findIndex((each) => each === document.activeElement);
    choices.at((focused < 0 ? Math.min(step, 0) : focused + step) % choices.length)?.focus();
  } else return;
  event.preventDefault();
}

for (const id of ["teaching-next", "teaching-retry"]) byId(id).addEventListener("click", ask);
byId("teaching-replay").addEventListener("click", () => replay());
byId("teaching-restart").addEventListener("click", () => (keep(freshScore(0)), ask()));
// The second half of a double click would land on whatever took the button's place.
root.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
document.addEventListener("keydown", onKey);
keep(score);
ask();
