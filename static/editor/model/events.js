/**
 * Edits to the events of one type. In their layer a segment is an event, its label is the type, and `touched` is where
 * a person has looked for that type. Each returns a new layer, or the same one when there is nothing to do.
 */

import * as edits from "./edits.js";
import { SECOND, covers, lengthOf, overlapping, replace } from "./spans.js";

const AROUND_A_POINT = 3 * SECOND;

/** A point lasts one microsecond here, so that it can be found, compared and merged like any span. @param {number} time */
export const pointAt = (time) => ({ start: time, end: time + 1 });

/** What to play or show of a span: for a point, a little on each side. @param {Span} span @param {number} duration @returns {Span} */
export function playable(span, duration) {
  if (lengthOf(span) > 1) return span;
  return { start: Math.max(0, span.start - AROUND_A_POINT), end: Math.min(duration, span.start + AROUND_A_POINT) };
}

/** One event in place of several. It is a suggestion if any of them is. @param {Segment[]} events @returns {Segment} */
export function unite(events) {
  const guesses = events.flatMap(({ confidence }) => confidence ?? []);
  return {
    start: Math.min(...events.map(({ start }) => start)),
    end: Math.max(...events.map(({ end }) => end)),
    label: events[0].label,
    confidence: guesses.length ? Math.min(...guesses) : null,
  };
}

/**
 * Adds an event, which joins any that it overlaps or meets.
 * @param {Layer} layer @param {Span} span @param {number} type
 */
export function mark(layer, { start, end }, type) {
  if (end <= start) return layer;
  const met = overlapping(layer.segments, { start: start - 1, end: end + 1 });
  if (covers(met, { start, end })) return confirm(layer, { start, end });
  const whole = unite([{ start, end, label: type, confidence: null }, ...met]);
  return confirm({ ...layer, segments: replace(layer.segments, whole, [whole]) }, { start, end });
}

/** Records that a person has looked at `span`, and that events are where the layer has them. @param {Layer} layer @param {Span} span */
export const confirm = (layer, span) => settle(edits.confirm(layer, span));

/** @param {Layer} layer @param {Segment} event @param {number} start */
export function move(layer, event, start) {
  if (start === event.start) return layer;
  return mark(edits.erase(layer, event), { start, end: start + lengthOf(event) }, event.label);
}

/** A suggestion that has been checked from end to end becomes the person's own. @param {Layer} layer @returns {Layer} */
export function settle(layer) {
  const isAccepted = (/** @type {Segment} */ event) => event.confidence !== null && covers(layer.touched, event);
  if (!layer.segments.some(isAccepted)) return layer;
  const segments = layer.segments.map((event) => (isAccepted(event) ? { ...event, confidence: null } : event));
  return { segments, touched: layer.touched };
}
