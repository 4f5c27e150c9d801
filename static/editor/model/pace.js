/** How fast to play while a person reviews by watching, and how much of the playing they have let pass. */

import { SECOND, covers, lengthOf, overlapping, spanAt } from "./spans.js";

export const DOUBTFUL = 0.6;
/** Each speed, with the least confidence that allows it. */
const SPEEDS = [
  [16, 0.98],
  [8, 0.9],
  [4, 0.75],
  [2, DOUBTFUL],
];
/** For a gap or a person's label, of which the model has nothing to say. */
const PLAIN_CONFIDENCE = 0.75;
/** In waiting time: how long it takes to read a label, or to object to it. */
const REACTION = SECOND;
const SAMPLE = SECOND / 2;

/**
 * The fastest speed that suits everything it would reach within a reaction, so that it slows before a doubt begins.
 * @param {number} time @param {Segment[]} segments @param {Span[]} checked
 * @param {(time: number) => number | null} confidenceAt
 */
export function paceAt(time, segments, checked, confidenceAt) {
  /** @param {number} moment */
  function sureness(moment) {
    if (spanAt(checked, moment) || moment >= (segments.at(-1)?.end ?? 0)) return 1;
    return (typeof spanAt(segments, moment)?.confidence === "number" ? confidenceAt(moment) : null) ?? PLAIN_CONFIDENCE;
  }

  const suits = SPEEDS.find(([speed, least]) => {
    const ahead = { start: time, end: time + speed * REACTION };
    const moments = Array.from({ length: lengthOf(ahead) / SAMPLE + 1 }, (_, index) => time + index * SAMPLE);
    return (
      moments.every((moment) => sureness(moment) >= least) &&
      overlapping(segments, ahead).every((segment) => lengthOf(segment) >= lengthOf(ahead) || covers(checked, segment))
    );
  });
  return suits?.[0] ?? 1;
}

/** The playing that a person may yet object to. It passes only if playback goes on from there. */
export class Trail {
  /** @type {Span} */
  span = { start: 0, end: 0 };

  /**
   * @param {Span} step from one picture to the next @param {number} speed
   * @returns {Span | null} what has now passed without objection
   */
  follow(step, speed) {
    const reach = Math.max(1, speed) * REACTION;
    // A pause goes back to the start of its frame, which is no seek.
    const continues = this.span.start <= step.start && step.start <= this.span.end;
    const isStall = lengthOf(step) > reach;
    const start = isStall ? step.end : continues ? this.span.start : step.start;
    const passed = step.end - reach;
    const isDue = passed - start >= reach / 2;
    this.span = { start: isDue ? passed : start, end: step.end };
    return isDue ? { start, end: passed } : null;
  }
}
