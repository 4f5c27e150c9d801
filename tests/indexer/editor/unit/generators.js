/** Random timelines and edits for the property tests, and ways to look at the results. */

import assert from "node:assert/strict";
import fc from "fast-check";

import * as edits from "../../../../static/editor/model/edits.js";
import { SECOND, spanAt, union } from "../../../../static/editor/model/spans.js";

fc.configureGlobal({ seed: 24, numRuns: 1000 });

/** Times fall on a coarse grid, so that edges often coincide, which is where the mistakes are. */
export const TICK = SECOND / 2;
export const DURATION = 40 * TICK;
export const MOMENTS = Array.from({ length: DURATION / TICK }, (_, index) => index * TICK);

export const seconds = (start, end) => ({ start: start * SECOND, end: end * SECOND });

/** A model's timeline from [start, end, label] in seconds. */
export function prelabel(...rows) {
  return {
    segments: rows.map(([start, end, label]) => ({ ...seconds(start, end), label, confidence: 0.8 })),
    touched: [],
  };
}

export const rowsOf = ({ segments }) => segments.map(({ start, end, label }) => [start / SECOND, end / SECOND, label]);
export const labelAt = (timeline, time) => spanAt(timeline.segments, time)?.label ?? null;
export const isTouched = (timeline, time) => spanAt(timeline.touched, time) !== undefined;

export const time = fc.integer({ min: 0, max: DURATION / TICK }).map((ticks) => ticks * TICK);
export const label = fc.integer({ min: 1, max: 4 });
export const range = fc
  .uniqueArray(time, { minLength: 2, maxLength: 2 })
  .map(([a, b]) => ({ start: Math.min(a, b), end: Math.max(a, b) }));

const content = fc.option(fc.record({ label, confidence: fc.constantFrom(null, 0.4, 0.9) }), { freq: 5 });

export const timeline = fc
  .tuple(
    fc.uniqueArray(time, { maxLength: 12 }),
    fc.array(content, { minLength: 12, maxLength: 12 }),
    fc.array(range, { maxLength: 2 }),
  )
  .map(([times, contents, touched]) => {
    const edges = times.toSorted((a, b) => a - b);
    const segments = edges
      .slice(1)
      .flatMap((end, at) => (contents[at] ? { start: edges[at], end, ...contents[at] } : []));
    return { segments, touched: union(touched) };
  });

function edge({ segments }, index) {
  const edges = segments.flatMap(({ start, end }) => [start, end]);
  return edges[index % edges.length] ?? 0;
}

const named = (name, operation, ...parameters) =>
  fc.tuple(...parameters).map((values) => {
    const edit = (before) => operation(before, ...values);
    return Object.assign(edit, { [fc.toStringMethod]: () => `${name}${fc.stringify(values)}` });
  });

/** Any one thing that a person can do, as a function from timeline to timeline. */
export const edit = fc.oneof(
  named("draw", edits.draw, range, label),
  named("erase", edits.erase, range),
  named("confirm", edits.confirm, range),
  named("split", edits.split, time),
  named("mergeInto", edits.mergeInto, time, fc.constantFrom(-1, 1)),
  named("relabel", (before, span, id) => edits.relabel(before, span, () => id), range, label),
  named("take", (before, source, span) => edits.take(before, source.segments, span), timeline, range),
  named("moveBoundary", (before, index, to) => edits.moveBoundary(before, edge(before, index), to), fc.nat(30), time),
);

export const someEdits = fc.array(edit, { minLength: 1, maxLength: 4 });
export const applyAll = (start, list) => list.reduce((before, apply) => apply(before), start);

export function assertWellFormed({ segments, touched }) {
  for (const spans of [segments, touched]) {
    spans.forEach(({ start, end }, index) => {
      assert.ok(Number.isInteger(start) && Number.isInteger(end), "times are whole microseconds");
      assert.ok(start < end && end <= DURATION, "spans have length and lie within the case");
      assert.ok(start >= (spans[index - 1]?.end ?? 0), "spans are in order and do not overlap");
    });
  }
  assert.deepEqual(touched, union(touched));
}
