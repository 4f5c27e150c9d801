/** The labels that a person is most likely to want, for when no model can say. */

import { indexFrom, spanAt } from "./spans.js";

/**
 * What the project's trusted cases have in common.
 * @typedef {object} UsualOrder
 * @property {Record<number, number[]>} next what usually follows each label, the commonest first
 * @property {number[]} common
 * @property {string[]} phases the top-level names that nearly every case has
 * @property {[string, string][]} orders pairs of such names, of which the first always begins first
 */

/** @type {UsualOrder} */
export const NO_USUAL_ORDER = { next: {}, common: [], phases: [], orders: [] };
/** The usual order gives way after this many, which leaves keys for what is going on in this case. */
const MOST_USUAL = 4;

/**
 * Best first: the model's own label there, what usually comes next, the most recent, and the commonest.
 * @param {Span} target @param {Segment[]} segments @param {UsualOrder} usualOrder
 * @param {number[]} chosen what the person has picked, the latest first
 */
export function likelyLabels(target, segments, usualOrder, chosen) {
  const present = spanAt(segments, target.start);
  const passed = indexFrom(segments, target.start) + Number(present !== undefined && present.start < target.start);
  const earlier = segments.slice(0, passed).map(({ label }) => label);
  const previous = earlier.at(-1);
  const usual = previous === undefined ? [] : (usualOrder.next[previous] ?? []);
  const others = [...usual.slice(0, MOST_USUAL), ...chosen, ...earlier.toReversed(), ...usual, ...usualOrder.common];
  const guess = present && present.confidence !== null ? [present.label] : [];
  return [...new Set([...guess, ...others.filter((label) => label !== previous), ...others])];
}
