/** Case time: the parts laid end to end, their frames, and conversion to and from the API's part times. */

import { join } from "./edits.js";
import { SECOND, clamp, indexFrom, overlapping, union } from "./spans.js";

/** Gives stepping and nudging a unit in parts that have no video. */
const ASSUMED_FRAME_RATE = 25;

/** @param {Labelled | undefined} first @param {Labelled} second */
const runsInto = (first, second) => first?.end === second.start && first.label === second.label;

/**
 * The frame on show at `time`. A video's last frame lasts until the video ends.
 * @param {Span} video @param {number | null} frameRate @param {number} time @returns {Span}
 */
export function frameIn({ start, end }, frameRate, time) {
  const period = SECOND / (frameRate ?? ASSUMED_FRAME_RATE);
  const startOf = (/** @type {number} */ frame) => start + Math.round(frame * period);
  const last = Math.max(0, Math.round((end - start) / period) - 1);
  const nearest = Math.round((time - start) / period);
  const frame = clamp(startOf(nearest) > time ? nearest - 1 : nearest, 0, last);
  return { start: startOf(frame), end: frame === last ? end : startOf(frame + 1) };
}

export class Clock {
  /** @param {Part[]} parts */
  constructor(parts) {
    let end = 0;
    /** @type {PlacedPart[]} */
    this.parts = parts.map((part, index) => ({ ...part, index, start: end, end: (end += part.duration_us) }));
    this.byId = new Map(this.parts.map((part) => [part.id, part]));
    this.duration = end;
  }

  /** Whether `parts` would put every moment at the same case time. @param {Part[]} parts */
  matches(parts) {
    const layout = (/** @type {Part[]} */ list) => list.map((part) => `${part.id}:${part.duration_us}`).join();
    return layout(parts) === layout(this.parts);
  }

  /** @param {number} time */
  partAt(time) {
    return this.parts[Math.min(indexFrom(this.parts, time), this.parts.length - 1)];
  }

  /** @param {number} time */
  frameAt(time) {
    const part = this.partAt(time);
    return frameIn(part, part.frame_rate, time);
  }

  /** The nearest place between two frames. @param {number} time */
  nearestCut(time) {
    const { start, end } = this.frameAt(time);
    return time - start < end - time ? start : end;
  }

  /**
   * The next place between two frames in that direction, or an end of the case.
   * @param {number} time @param {-1 | 1} direction
   */
  nextCut(time, direction) {
    return direction > 0 ? this.frameAt(time).end : this.frameAt(time - 1).start;
  }

  /**
   * Where something ends if it is to end at `time`. The playhead cannot pass the last frame, so that stands for the end.
   * @param {number} time
   */
  endingAt(time) {
    return this.frameAt(time).end === this.duration ? this.duration : time;
  }

  /** Empty when the part is gone, or has become too short to hold any of it. @param {PartSpan} piece @returns {Span} */
  place({ part: id, start_us, end_us }) {
    const part = this.byId.get(id) ?? { start: 0, end: 0 };
    return { start: Math.min(part.start + start_us, part.end), end: Math.min(part.start + end_us, part.end) };
  }

  /** @param {Span} span @returns {PartSpan[]} */
  cutAtJoins(span) {
    return overlapping(this.parts, span)
      .map((part) => ({
        part: part.id,
        start_us: Math.max(span.start, part.start) - part.start,
        end_us: Math.min(span.end, part.end) - part.start,
      }))
      .filter((piece) => piece.start_us < piece.end_us);
  }

  /** @param {Span[]} spans */
  cutAll(spans) {
    return spans.flatMap((span) => this.cutAtJoins(span));
  }

  /** @param {Layer} labels @returns {WireTimeline} */
  toWire({ segments, touched }) {
    return {
      segments: segments.flatMap((segment, index) =>
        this.cutAtJoins(segment).map((piece, rank) => ({
          ...piece,
          label: segment.label,
          confidence: segment.confidence,
          split: rank === 0 && piece.start_us === 0 && runsInto(segments[index - 1], segment),
        })),
      ),
      touched: this.cutAll(touched),
    };
  }

  /** @param {WireTimeline} wire @returns {Layer} */
  fromWire(wire) {
    const pieces = wire.segments
      .map((piece) => ({ ...this.place(piece), label: piece.label, confidence: piece.confidence, split: piece.split }))
      .filter((piece) => piece.start < piece.end)
      .sort((a, b) => a.start - b.start);
    /** @type {Segment[]} */
    const segments = [];
    for (const { split, ...piece } of pieces) {
      const last = segments.at(-1);
      const isOnJoin = this.partAt(piece.start).start === piece.start;
      if (last && isOnJoin && !split && runsInto(last, piece)) segments.splice(-1, 1, join(last, piece));
      else segments.push(piece);
    }
    return { segments, touched: union(wire.touched.map((piece) => this.place(piece))) };
  }
}
