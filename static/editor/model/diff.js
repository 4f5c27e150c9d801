/** Where two timelines disagree, and by how much. */

import { lengthOf, overlapping, slices, spanAt } from "./spans.js";

/** @typedef {Span & { a: number | null, b: number | null }} Pairing each side's label, or null where it has none */
/** @typedef {(label: number) => unknown} Grouping labels with the same key count as equal */

/** @param {Labelled[]} a @param {Labelled[]} b @returns {Pairing[]} the time that either side has labelled */
export function pair(a, b) {
  return slices(a, b)
    .map(({ start, end }) => ({ start, end, a: spanAt(a, start)?.label ?? null, b: spanAt(b, start)?.label ?? null }))
    .filter((slice) => slice.a !== null || slice.b !== null);
}

/** One entry for each stretch with the same two opinions. @param {Pairing[]} pairings @param {Grouping} [keyOf] */
export function disagreements(pairings, keyOf = (label) => label) {
  /** @param {number | null} x @param {number | null} y */
  const same = (x, y) => (x === null || y === null ? x === y : keyOf(x) === keyOf(y));
  /** @type {Pairing[]} */
  const found = [];
  for (const slice of pairings) {
    if (same(slice.a, slice.b)) continue;
    const last = found.at(-1);
    if (last?.end === slice.start && same(last.a, slice.a) && same(last.b, slice.b)) last.end = slice.end;
    else found.push({ ...slice });
  }
  return found;
}

/**
 * The share of time with equal labels, and Cohen's kappa, in which "unlabelled" is one more class.
 * Each is null where it is undefined: with nothing labelled, or (kappa) with one label throughout.
 * @param {Pairing[]} pairings @param {Grouping} [keyOf]
 */
export function agreement(pairings, keyOf = (label) => label) {
  const timeInA = new Map();
  const timeInB = new Map();
  let total = 0;
  let agreed = 0;
  for (const slice of pairings) {
    const [a, b] = [slice.a, slice.b].map((label) => (label === null ? null : keyOf(label)));
    const length = lengthOf(slice);
    timeInA.set(a, (timeInA.get(a) ?? 0) + length);
    timeInB.set(b, (timeInB.get(b) ?? 0) + length);
    total += length;
    if (a === b) agreed += length;
  }
  if (!total) return { share: null, kappa: null };
  const share = agreed / total;
  const chance = [...timeInA].reduce((sum, [key, time]) => sum + (time / total) * ((timeInB.get(key) ?? 0) / total), 0);
  return { share, kappa: chance < 1 ? (share - chance) / (1 - chance) : null };
}

/**
 * Segments match if they have one label and share at least half of the time that they cover together. F1@50 is the
 * share that have a match, and `offset` the median distance between the boundaries of those that do.
 * @param {Labelled[]} a @param {Labelled[]} b @param {Grouping} [keyOf]
 */
export function segmentAgreement(a, b, keyOf = (label) => label) {
  const taken = new Set();
  /** @type {number[]} */
  const offsets = [];
  for (const one of a) {
    const match = overlapping(b, one).find((other) => {
      const shared = Math.min(one.end, other.end) - Math.max(one.start, other.start);
      const isClose = 2 * shared >= lengthOf(one) + lengthOf(other) - shared;
      return isClose && !taken.has(other) && keyOf(one.label) === keyOf(other.label);
    });
    if (!match) continue;
    taken.add(match);
    offsets.push(Math.abs(one.start - match.start), Math.abs(one.end - match.end));
  }
  offsets.sort((x, y) => x - y);
  return {
    f1: a.length + b.length ? (2 * taken.size) / (a.length + b.length) : null,
    offset: taken.size ? (offsets[taken.size - 1] + offsets[taken.size]) / 2 : null,
  };
}
