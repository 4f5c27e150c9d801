/** What a person has really seen of the video, as opposed to skipped over. */

import { Signal } from "./signal.js";
import { SECOND, lengthOf, union } from "./spans.js";

/** Any faster, and a glimpse could pass unseen. The server applies the same limit. */
export const FASTEST_WATCHING = 2;
/** A longer step between two pictures is a stall, in which frames went unseen. */
const LONGEST_STEP = SECOND;

export class Watched {
  changed = new Signal();
  /** @type {Span[]} */
  spans = [];

  /** @param {Span} step from one picture of forward playback to the next @param {number} speed */
  record(step, speed) {
    if (speed <= FASTEST_WATCHING && lengthOf(step) > 0 && lengthOf(step) <= LONGEST_STEP) this.include([step]);
  }

  /** Takes in what was watched elsewhere, such as in an earlier visit. @param {Span[]} spans */
  include(spans) {
    this.spans = union([...this.spans, ...spans]);
    this.changed.emit();
  }
}
