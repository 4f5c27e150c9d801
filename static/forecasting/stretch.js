/** Reads one second of the compact reply of `forecasts/`, and gives it the shape that `forecast/` has. */

/** @import { Taxonomy } from "../editor/model/taxonomy.js" */

const [CASE_ENDED, NOT_KNOWN] = [0, -1];
/** How many numbers come before the pairs of a label and its chance, in a horizon's row and in a level's. */
const [HORIZON_HEAD, LEVEL_HEAD] = [1, 7];

/** @param {WholeCaseForecasts} stretch @param {number} second of case time @param {Taxonomy} taxonomy @returns {Outlook | null} */
export function outlookAt(stretch, second, taxonomy) {
  const index = second - stretch.start;
  const [rows, state, label] = [stretch.forecasts[index], stretch.states[index], stretch.labels[index]];
  if (!rows || !state || !label) return null;

  const step = (/** @type {number} */ label, level = taxonomy.finest) => ({
    label,
    names: taxonomy.path(label, level),
  });
  const likely = (/** @type {number[]} */ pairs, level = taxonomy.finest) =>
    labelsOf(pairs).map((label, rank) => ({ ...step(label, level), probability: pairs[2 * rank + 1] / 1000 }));
  const [remaining, ...levels] = stretch.answers[index] ?? [];
  return {
    ...stretch,
    second,
    state: step(state),
    state_from: originOf(stretch.confidence[index] === null),
    confidence: stretch.confidence[index],
    actual: step(label),
    actual_from: originOf(stretch.by_person[index]),
    remaining_s: remaining ? { low: remaining[0], median: remaining[1], high: remaining[2] } : null,
    actual_remaining_s: stretch.case_seconds - second,
    levels: levels.map(([low, median, high, ends, actual, after_s, isChecked, ...pairs], level) => ({
      name: taxonomy.levels[level],
      next: likely(pairs, level).filter(({ probability }) => probability),
      ends: ends / 1000,
      change_s: { low, median, high },
      actual:
        actual === NOT_KNOWN
          ? null
          : { step: actual === CASE_ENDED ? null : step(actual, level), after_s, origin: originOf(isChecked) },
    })),
    horizons: rows.map(([change, ...pairs], horizon) => {
      const seconds = stretch.horizons[horizon];
      const actual = stretch.labels[index + seconds];
      return {
        seconds,
        likely: likely(pairs),
        change: change / 1000,
        actual: actual ? step(actual) : null,
        actual_from: originOf(stretch.by_person[index + seconds]),
      };
    }),
  };
}

/** Whether a page that was opened earlier knows all that it names. @param {WholeCaseForecasts} stretch @param {Taxonomy} taxonomy */
export function isReadable({ labels, states, forecasts, answers, surprises }, taxonomy) {
  const levels = answers.flatMap((rows) => rows?.slice(1) ?? []);
  const named = [
    ...labels,
    ...states,
    ...surprises.map(({ label }) => label),
    ...forecasts.flatMap((rows) => rows ?? []).flatMap((row) => labelsOf(row.slice(HORIZON_HEAD))),
    ...levels.flatMap((row) => [Math.max(row[4], 0), ...labelsOf(row.slice(LEVEL_HEAD))]),
  ];
  const isAsDeep = answers.every((rows) => !rows || rows.length - 1 === taxonomy.levels.length);
  return isAsDeep && named.every((label) => !label || taxonomy.has(label));
}

/** @param {number[]} pairs */
const labelsOf = (pairs) => pairs.filter((_, index) => index % 2 === 0);

/** @param {boolean | number} isByPerson @returns {Origin} */
const originOf = (isByPerson) => (isByPerson ? "person" : "prelabel");
