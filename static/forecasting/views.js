/** The parts of a forecast, as the editor's panel, the clip cards and teaching mode all show them. */

import { el } from "../editor/ui/dom.js";
import { pathText } from "../editor/ui/format.js";
import { about, chance, clock, THE_END } from "./words.js";

/**
 * `step` is null for the end of the operation.
 * @typedef {{ step: ForecastStep | null, probability?: number }} Candidate
 * @typedef {{ step: ForecastStep | null, origin: Origin }} Truth
 * @typedef {{ isRevealed: boolean, colourOf?: (step: ForecastStep) => string }} Look
 */

const SHOWN = 3;

/** @param {ForecastStep | null} one @param {ForecastStep | null} other */
export const isSame = (one, other) => JSON.stringify(one?.names) === JSON.stringify(other?.names);

/** What may come next on a level, likeliest first. @param {LevelOutlook} level @returns {Required<Candidate>[]} */
export const candidates = ({ next, ends }) =>
  [...next.map((step) => ({ step, probability: step.probability })), { step: null, probability: ends }]
    .filter(({ step, probability }) => probability >= (step ? 0.005 : 0.05))
    .sort((a, b) => b.probability - a.probability)
    .slice(0, SHOWN);

/** How long is left, then each level. @param {Outlook} outlook @param {Look} look */
export function answerViews({ levels, remaining_s, actual_remaining_s }, look) {
  if (!remaining_s) return [el("p", { className: "muted" }, "Retrain to see what comes next and how long is left.")];
  const left = sectionView("Time left", about(remaining_s), [
    look.isRevealed && remark(`It really took ${clock(actual_remaining_s)} more.`),
  ]);
  return [left, ...levels.map((level) => levelView(level, look))];
}

/** @param {LevelOutlook} level @param {Look} look */
export function levelView(level, look) {
  const { name, change_s, actual } = level;
  return sectionView(`Next ${name.toLowerCase()}`, `in ${about(change_s)}`, [
    listView(candidates(level), actual, look),
    look.isRevealed && remark(actual ? whenItCame(actual) : "The labels break off before it."),
  ]);
}

/** @param {Outlook} outlook @param {Look} look */
export const horizonViews = ({ horizons }, look) =>
  horizons.map(({ seconds, change, likely, actual, actual_from }) =>
    sectionView(`In ${seconds} s`, `${chance(change)} chance of another label`, [
      listView(
        likely.map((step) => ({ step, probability: step.probability })),
        actual && actual_from && { step: actual, origin: actual_from },
        look,
      ),
      look.isRevealed && !actual && remark("Nothing is labelled then."),
    ]),
  );

/** What the forecast starts from, and the timeline's label if that is another. @param {Outlook} outlook @param {Look} look */
export function stateViews({ state, confidence, actual, actual_from }, look) {
  const line = (/** @type {string} */ caption, /** @type {ForecastStep} */ step) =>
    el("div", { className: "state" }, el("small", {}, caption), nameView(step, look));
  return [
    line(confidence === null ? "Now" : `Looked like (${chance(confidence)})`, state),
    look.isRevealed && !isSame(state, actual) && line(actual_from === "person" ? "Really" : "Pre-label", actual),
  ];
}

/** @param {string} title @param {string} note @param {import("../editor/ui/dom.js").Child[]} children */
const sectionView = (title, note, children) =>
  el(
    "section",
    { className: "answer", ariaLabel: title },
    el("header", {}, el("strong", {}, title), el("span", {}, note)),
    ...children,
  );

/** @param {NonNullable<LevelOutlook["actual"]>} change */
const whenItCame = ({ origin, after_s }) =>
  `${origin === "person" ? "It came" : "The pre-label has it"} after ${clock(after_s)}.`;

/** @param {string} text */
const remark = (text) => el("small", { className: "really" }, text);

/** A truth that was not among the likeliest comes last. @param {Candidate[]} likely @param {Truth | null} truth @param {Look} look */
function listView(likely, truth, look) {
  const shown = look.isRevealed ? truth : null;
  const missed = shown && !likely.some(({ step }) => isSame(step, shown.step)) ? [{ step: shown.step }] : [];
  const originOf = (/** @type {Candidate} */ { step }) => (shown && isSame(step, shown.step) ? shown.origin : null);
  return el("ol", {}, ...[...likely, ...missed].map((each) => rowView(each, originOf(each), look)));
}

/** @param {Candidate} candidate @param {Origin | null} revealed @param {Look} look */
function rowView({ step, probability }, revealed, look) {
  const view = el(
    "li",
    {},
    nameView(step, look),
    revealed === "person" && el("small", { className: "happened" }, "happened"),
    revealed === "prelabel" && el("small", { className: "unchecked", title: "No one has checked it." }, "pre-label"),
    el("span", { className: "figure" }, probability !== undefined && chance(probability)),
  );
  view.style.setProperty("--share", `${100 * (probability ?? 0)}%`);
  return view;
}

/** @param {ForecastStep | null} step @param {Look} look */
function nameView(step, { colourOf }) {
  const names = step?.names ?? [THE_END];
  const view = el(
    "span",
    { className: "step", title: pathText(names) },
    el("span", { className: "name" }, names.at(-1)),
    " ",
    el("small", {}, names.at(-2)),
  );
  if (step && colourOf) view.style.borderColor = colourOf(step);
  return view;
}
