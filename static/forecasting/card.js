/** The forecast on a clip card: what comes next, how soon and how long is left. It opens to the rest. */

import { SECOND } from "../editor/model/spans.js";
import { el, fill } from "../editor/ui/dom.js";
import { api } from "../web/api.js";
import { answerViews, candidates, horizonViews, isSame, stateViews } from "./views.js";
import { about, caveats, chance, clock, roughly, THE_END } from "./words.js";

/** From the clip's last whole second. @param {Element} place `data-forecast` has the clip's level, if it is not the finest */
export async function showForecast(place) {
  const { dataset } = /** @type {HTMLElement} */ (place.closest("[data-case]"));
  const second = Math.ceil(Number(dataset.end)) - 1;
  const view = await api("GET", `/api/cases/${dataset.case}/forecast/?at_us=${second * SECOND}`).then(
    (outlook) => outlookView(outlook, Number(place.getAttribute("data-forecast") || Infinity)),
    (/** @type {Error} */ error) =>
      el("details", {}, el("summary", { className: "muted" }, "No forecast here"), el("small", {}, error.message)),
  );
  fill(place, view);
}

/** @param {Outlook} outlook @param {number} level */
function outlookView(outlook, level) {
  const answers = el("div");
  function render() {
    const look = { isRevealed: reveal.checked };
    fill(answers, ...stateViews(outlook, look), ...answerViews(outlook, look), ...horizonViews(outlook, look));
  }
  const reveal = el("input", { type: "checkbox", role: "switch", onchange: render });
  render();
  return el(
    "details",
    {},
    el("summary", {}, ...headline(outlook, level)),
    el("label", { className: "check" }, reveal, "Reveal what happened"),
    answers,
    el("small", {}, `The forecast at ${clock(outlook.second)}. ${caveats(outlook)}`),
    el("small", { className: "warning" }, outlook.notice),
  );
}

/** @param {Outlook} outlook @param {number} clipLevel */
function headline({ levels, remaining_s, actual, state_from }, clipLevel) {
  if (!remaining_s) return ["Forecast for the next seconds"];
  const depth = Math.min(clipLevel + 1, levels.length);
  // The model may have taken the clip for something else, and so expect the clip's own label next.
  const own = { ...actual, names: actual.names.slice(0, depth) };
  const level = levels[depth - 1];
  const next = candidates(level).find(({ step }) => !isSame(step, own));
  if (!next) return ["Forecast", el("small", {}, "As it looked then, this step was still to come.")];
  return [
    "Likely next: ",
    el("strong", {}, next.step?.short ?? THE_END),
    `, ${chance(next.probability)}`,
    el(
      "small",
      {},
      `In ${about(level.change_s)}. About ${roughly(remaining_s.median)} left.`,
      state_from === "prelabel" && " As it looked then.",
    ),
  ];
}
