/** The forecast on a clip card: one line, which opens to every horizon. */

import { SECOND } from "../editor/model/spans.js";
import { el, fill } from "../editor/ui/dom.js";
import { clockTime, pathText } from "../editor/ui/format.js";
import { api } from "../web/api.js";
import { caveats, chance, horizonView } from "./horizon.js";

/** The line shows the horizon nearest to this. */
const HEADLINE_SECONDS = 30;

/** From the clip's last whole second. @param {Element} place */
export async function showForecast(place) {
  const { dataset } = /** @type {HTMLElement} */ (place.closest("[data-case]"));
  const second = Math.ceil(Number(dataset.end)) - 1;
  const view = await api("GET", `/api/cases/${dataset.case}/forecast/?at_us=${second * SECOND}`).then(
    outlookView,
    (/** @type {Error} */ error) => el("span", { className: "muted", title: error.message }, "No forecast here"),
  );
  fill(place, view);
}

/** @param {Outlook} outlook */
function outlookView({ second, state, state_from, forecaster, horizons, notice }) {
  const distance = (/** @type {OutlookHorizon} */ { seconds }) => Math.abs(seconds - HEADLINE_SECONDS);
  const { seconds, likely } = horizons.reduce((best, each) => (distance(each) < distance(best) ? each : best));
  const headline = `Forecast +${seconds} s: ${likely[0].path.split(".").at(-1)}, ${chance(likely[0].probability)}`;
  const list = el("div");
  const render = () => fill(list, ...horizons.map((horizon) => revealable(horizon, reveal.checked)));
  const reveal = el("input", { type: "checkbox", role: "switch", onchange: render });
  render();
  const origin = `From ${clockTime(second * SECOND)}, in ${state.path.split(".").at(-1)}.`;
  return el(
    "details",
    {},
    el("summary", {}, headline),
    el("small", {}, `${origin} ${caveats(state_from === "person", forecaster)}`),
    el("label", {}, reveal, "Reveal what happened"),
    list,
    el("small", { className: "warning" }, notice),
  );
}

/** @param {OutlookHorizon} horizon @param {boolean} isRevealed */
function revealable({ seconds, change, likely, actual, actual_from }, isRevealed) {
  const missed = isRevealed && actual && !likely.some(({ label }) => label === actual.label) ? [actual] : [];
  const rows = [...likely, ...missed].map((each) => ({
    ...each,
    name: nameView(each.path.split(".")),
    revealed: isRevealed && each.label === actual?.label ? actual_from : null,
  }));
  return horizonView(seconds, change, rows, isRevealed && !actual && "Nothing is labelled then.");
}

/** @param {string[]} path */
const nameView = (path) =>
  el("span", { className: "path", title: pathText(path) }, path.at(-1), " ", el("small", {}, path.at(-2)));
