/** What is worth a second look before a case is submitted or approved. */

import { SECOND, lengthOf, subtract, totalLength } from "./spans.js";

/** Anything shorter is a sliver left by a mouse. */
const SHORTEST_GAP = 2 * SECOND;
const LONGEST_BLIP = 10 * SECOND;
/** A segment is very short beside one that lasts this many times as long. */
const BLIP_RATIO = 20;

/** @param {Span[]} segments @param {number} duration */
export const gapsIn = (segments, duration) =>
  subtract([{ start: 0, end: duration }], segments).filter((gap) => lengthOf(gap) >= SHORTEST_GAP);

/**
 * Short is measured against the segment in which a typical second lies: 4 s is a blip among phases, and not among
 * actions. A piece that was split from its own label is no blip.
 * @param {Labelled[]} lane
 */
export function blipsIn(lane) {
  let left = totalLength(lane) / 2;
  const lengths = lane.map(lengthOf).sort((a, b) => a - b);
  const limit = Math.min(LONGEST_BLIP, (lengths.find((length) => (left -= length) <= 0) ?? 0) / BLIP_RATIO);
  return lane.filter(
    (span, index) => lengthOf(span) < limit && ![lane[index - 1]?.label, lane[index + 1]?.label].includes(span.label),
  );
}

/**
 * The usual phases that are absent, each with the moment at which it would have been due.
 * @param {(Span & { name: string })[]} phases @param {string[]} usual in their usual order
 */
export function missingPhases(phases, usual) {
  return usual.flatMap((name, rank) => {
    if (phases.some((phase) => phase.name === name)) return [];
    const later = phases.find((phase) => usual.indexOf(phase.name) > rank);
    const time = later?.start ?? phases.at(-1)?.end ?? 0;
    return [{ name, start: time, end: time }];
  });
}

/**
 * The phases that first begin before one that always comes first.
 * @param {(Span & { name: string })[]} phases @param {[string, string][]} orders
 */
export function earlyPhases(phases, orders) {
  const firsts = phases.filter((phase) => phase === phases.find(({ name }) => name === phase.name));
  return firsts.flatMap((phase, index) => {
    const overtaken = firsts
      .slice(index + 1)
      .find(({ name }) => orders.some(([a, b]) => a === name && b === phase.name));
    return overtaken ? [{ ...phase, before: overtaken.name }] : [];
  });
}
