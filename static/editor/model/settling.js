/** Making one timeline of two blind readings, difference by difference. */

import { take } from "./edits.js";
import { layerOf } from "./layers.js";
import { clip, spanAt, subtract, union } from "./spans.js";

/** @typedef {import("./diff.js").Pairing & Place} Difference */

/**
 * What is left of the differences where no person has yet labelled or checked. A model's guess settles nothing.
 * @param {Difference[]} differences @param {Timeline} timeline @returns {Difference[]}
 */
export function unsettled(differences, timeline) {
  /** @type {Map<number, Span[]>} */
  const decided = new Map();
  return differences.flatMap((difference) => {
    const { segments, touched } = layerOf(timeline, difference.layer);
    const own =
      decided.get(difference.layer) ?? union([...touched, ...segments.filter(({ confidence }) => confidence === null)]);
    decided.set(difference.layer, own);
    return subtract([difference], clip(own, difference)).map((span) => ({ ...difference, ...span }));
  });
}

/**
 * If the sides only put one boundary in two places, which of them has the label that comes before it.
 * @param {Difference} difference @param {Segment[][]} sides @returns {0 | 1 | undefined}
 */
export function laterSide({ start, end, a, b }, sides) {
  /** @param {number} time @param {number | null} label */
  const bothHave = (time, label) => sides.every((side) => (spanAt(side, time)?.label ?? null) === label);
  if (bothHave(start - 1, a) && bothHave(end, b)) return 0;
  if (bothHave(start - 1, b) && bothHave(end, a)) return 1;
}

/** Puts a disputed boundary halfway. @param {Layer} layer @param {Difference} difference @param {Segment[][]} sides */
export function halve(layer, difference, sides) {
  const later = laterSide(difference, sides);
  if (later === undefined) return layer;
  const { start, end } = difference;
  const middle = Math.round((start + end) / 2);
  return take(take(layer, sides[later], { start, end: middle }), sides[1 - later], { start: middle, end });
}
