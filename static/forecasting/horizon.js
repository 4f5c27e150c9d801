/** One horizon of a forecast, as the editor's panel and the clip cards both show it. */

import { el } from "../editor/ui/dom.js";
import { percent } from "../editor/ui/format.js";

/**
 * `revealed` marks the label that the case has by then, and says where it comes from.
 * @typedef {{ name: HTMLElement, probability?: number, revealed: Origin | null }} Row
 */

/** @param {number} ahead @param {number} change the chance of one @param {Row[]} rows @param {string | false} remark */
export function horizonView(ahead, change, rows, remark) {
  return el(
    "section",
    { className: "horizon", ariaLabel: `In ${ahead} s` },
    el("header", {}, el("strong", {}, `In ${ahead} s`), el("small", {}, `${chance(change)} chance of a change`)),
    el("ol", {}, ...rows.map(rowView), remark && el("li", { className: "muted" }, remark)),
  );
}

/** @param {Row} row */
function rowView({ name, probability, revealed }) {
  const view = el(
    "li",
    {},
    name,
    revealed === "person" && el("small", { className: "happened" }, "happened"),
    revealed === "prelabel" && el("small", { className: "unchecked", title: "No one has checked it." }, "pre-label"),
    el("span", { className: "figure" }, probability !== undefined && chance(probability)),
  );
  view.style.setProperty("--share", `${100 * (probability ?? 0)}%`);
  return view;
}

/** A forecast is never certain, so it is not rounded to look it. @param {number} probability */
export const chance = (probability) =>
  probability < 0.01 ? "<1%" : probability > 0.99 ? ">99%" : percent(probability);

/** What to bear in mind about a forecast. @param {boolean} isByPerson @param {ForecastSource} forecaster */
export function caveats(isByPerson, { learned_from_case, skill }) {
  const notes = [
    isByPerson
      ? "A person set this label."
      : "This label is a pre-label, which a model made from the whole recording. No one has checked it.",
    learned_from_case && "The forecaster learned from this case, which flatters it.",
    skill === null ? "No case was held out to score it." : skill <= 0 && "A plain transition table scores as well.",
  ];
  return notes.filter(Boolean).join(" ");
}
