/** The edit operations. Each returns a new layer, or the same one when there is nothing to do. */

import { SECOND, clip, covers, hasEdge, lengthOf, replace, spanAt, stretchAt, union } from "./spans.js";

/** Placing a boundary vouches for this much on each side of it. */
export const BOUNDARY_MARGIN = SECOND / 2;

/** @type {Layer} */
export const EMPTY = { segments: [], touched: [] };

/**
 * Records that a person agrees with `range` as it is.
 * @param {Layer} timeline @param {Span} range @returns {Layer}
 */
export function confirm(timeline, range) {
  if (lengthOf(range) <= 0 || covers(timeline.touched, range)) return timeline;
  return { segments: timeline.segments, touched: union([...timeline.touched, range]) };
}

/** @param {Layer} timeline @param {Span} range @param {Segment[]} inside @returns {Layer} */
function rewrite(timeline, range, inside) {
  if (lengthOf(range) <= 0) return timeline;
  return confirm({ segments: replace(timeline.segments, range, inside), touched: timeline.touched }, range);
}

/**
 * Makes `range` one segment, whatever was there.
 * @param {Layer} timeline @param {Span} range @param {number} label
 */
export function draw(timeline, { start, end }, label) {
  return rewrite(timeline, { start, end }, [{ start, end, label, confidence: null }]);
}

/** @param {Layer} timeline @param {Span} range */
export function erase(timeline, range) {
  return clip(timeline.segments, range).length ? rewrite(timeline, range, []) : timeline;
}

/**
 * Changes the labels in `range` and keeps its boundaries.
 * @param {Layer} timeline @param {Span} range @param {(label: number) => number} replacement
 */
export function relabel(timeline, range, replacement) {
  const inside = clip(timeline.segments, range);
  return rewrite(
    timeline,
    range,
    inside.map((old) => ({ ...old, label: replacement(old.label), confidence: null })),
  );
}

/**
 * Relabels `range` in an upper lane. That checks nothing, since the levels below may still be the model's.
 * @param {Layer} timeline @param {Span} range @param {(label: number) => number} replacement @returns {Layer}
 */
export function regroup(timeline, range, replacement) {
  return { segments: relabel(timeline, range, replacement).segments, touched: timeline.touched };
}

/** @param {Layer} timeline @param {number} time @returns {Layer} */
export function split(timeline, time) {
  const segment = spanAt(timeline.segments, time);
  if (!segment || segment.start === time) return timeline;
  const halves = [
    { ...segment, end: time },
    { ...segment, start: time },
  ];
  return vouchForBoundary({ ...timeline, segments: replace(timeline.segments, segment, halves) }, time);
}

/**
 * The segment at `time` becomes part of its neighbour, along with any gap between them.
 * @param {Layer} timeline @param {number} time @param {-1 | 1} side
 */
export function mergeInto(timeline, time, side) {
  const segment = spanAt(timeline.segments, time);
  const neighbour = segment && timeline.segments[timeline.segments.indexOf(segment) + side];
  if (!segment || !neighbour) return timeline;
  return side < 0 ? sweep(timeline, neighbour.end, segment.end) : sweep(timeline, neighbour.start, segment.start);
}

/**
 * Moves the boundary at `from`. What lies behind it, segment or gap, grows over what lies ahead.
 * @param {Layer} timeline @param {number} from @param {number} to
 */
export function moveBoundary(timeline, from, to) {
  if (from === to || !hasEdge(timeline.segments, from)) return timeline;
  return vouchForBoundary(sweep(timeline, from, to), to);
}

/**
 * How far a boundary of `lane` may move: it may close a gap, but each neighbour keeps a frame.
 * @param {Span[]} lane @param {number} boundary @param {import("./clock.js").Clock} clock
 */
export function boundaryLimits(lane, boundary, clock) {
  const before = spanAt(lane, boundary - 1);
  const after = spanAt(lane, boundary);
  const earliest = before ? clock.frameAt(before.start).end : stretchAt(lane, boundary - 1, clock.duration).start;
  const latest = after ? clock.frameAt(after.end - 1).start : stretchAt(lane, boundary, clock.duration).end;
  return { earliest: Math.min(earliest, boundary), latest: Math.max(latest, boundary) };
}

/**
 * Copies `range` from another timeline, joining it to neighbours that have the same label.
 * @param {Layer} timeline @param {Segment[]} source @param {Span} range
 */
export function take(timeline, source, range) {
  const inside = clip(source, range).map((segment) => ({ ...segment, confidence: null }));
  const { segments, touched } = rewrite(timeline, range, inside);
  return { segments: heal(heal(segments, range.start), range.end), touched };
}

/** Makes one segment of two with the same label. @param {Segment} first @param {Segment} second @returns {Segment} */
export function join(first, second) {
  const [a, b] = [first.confidence, second.confidence];
  return { ...first, end: second.end, confidence: a === null || b === null ? null : Math.min(a, b) };
}

/** Removes the cut at `time` if it parts equal labels. @param {Segment[]} segments @param {number} time */
function heal(segments, time) {
  const before = spanAt(segments, time - 1);
  const after = spanAt(segments, time);
  if (!before || !after || before === after || before.label !== after.label) return segments;
  const whole = join(before, after);
  return replace(segments, whole, [whole]);
}

/** @param {Layer} timeline @param {number} from @param {number} to */
function sweep(timeline, from, to) {
  const swept = { start: Math.min(from, to), end: Math.max(from, to) };
  const behind = spanAt(timeline.segments, to > from ? from - 1 : from);
  if (!behind) return rewrite(timeline, swept, []);
  const grown = { ...behind, start: Math.min(behind.start, to), end: Math.max(behind.end, to) };
  return confirm({ ...timeline, segments: replace(timeline.segments, grown, [grown]) }, swept);
}

/** @param {Layer} timeline @param {number} time */
function vouchForBoundary(timeline, time) {
  const start = Math.max(time - BOUNDARY_MARGIN, spanAt(timeline.segments, time - 1)?.start ?? time);
  const end = Math.min(time + BOUNDARY_MARGIN, spanAt(timeline.segments, time)?.end ?? time);
  return confirm(timeline, { start, end });
}
