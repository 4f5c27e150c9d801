/** A forecast in plain words. */

import { SECOND } from "../editor/model/spans.js";
import { clockTime, percent } from "../editor/ui/format.js";

export const THE_END = "End of the operation";

/** A forecast is never certain, so it is not rounded to look it. @param {number} probability */
export const chance = (probability) =>
  probability < 0.01 ? "<1%" : probability > 0.99 ? ">99%" : percent(probability);

/** @param {number} seconds */
export const clock = (seconds) => clockTime(seconds * SECOND);

/** No more exact than a forecast is: "8 s", "45 s", "12 min" or "1 h 40 min". @param {number} seconds */
export function roughly(seconds) {
  if (seconds < 15) return `${Math.max(seconds, 1)} s`;
  if (seconds < 58) return `${5 * Math.round(seconds / 5)} s`;
  if (seconds >= 75 && seconds < 105) return "1½ min";
  const minutes = seconds < 3600 ? Math.round(seconds / 60) : 5 * Math.round(seconds / 300);
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** "8 to 19 min", or "40 s to 3 min". @param {ForecastRange} range */
export function between({ low, high }) {
  const [from, to] = [roughly(low), roughly(high)];
  if (from === to) return from;
  return `${from} to ${to}`.replace(/^(\S+) (s|min|h)( to \S+ \2)$/, "$1$3");
}

/** "about 12 min (8 to 19 min)". @param {ForecastRange} range */
export const about = (range) => `about ${roughly(range.median)} (${between(range)})`;

/** Where a forecast starts from, and what to bear in mind about it. @param {Grounds} grounds */
export function caveats({ state_from, forecaster: { learned_from_case, skill }, model_learned_from_case }) {
  const isModels = state_from === "prelabel";
  const notes = [
    isModels
      ? "It starts from how the video looked to the model then, without hindsight. The next steps assume that it saw right."
      : "It starts from a person's labels.",
    (learned_from_case || (isModels && model_learned_from_case)) && "It learned from this case, which flatters it.",
    skill === null
      ? "It has not been tried on other cases."
      : skill <= 0 && "On other cases, it did no better than counting what usually follows.",
  ];
  return notes.filter(Boolean).join(" ");
}
