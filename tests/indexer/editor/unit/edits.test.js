import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";

import { Clock } from "../../../../static/editor/model/clock.js";
import * as edits from "../../../../static/editor/model/edits.js";
import { SECOND, contains, hasEdge, spanAt } from "../../../../static/editor/model/spans.js";
import * as any from "./generators.js";
import { MOMENTS, isTouched, labelAt, prelabel, rowsOf, seconds } from "./generators.js";

const property = (name, ...parts) => test(name, () => fc.assert(fc.property(...parts)));

function assertLabels(timeline, expected) {
  assert.deepEqual(
    MOMENTS.map((time) => labelAt(timeline, time)),
    MOMENTS.map(expected),
  );
}

property("any run of edits leaves a well-formed timeline", any.timeline, any.someEdits, (before, list) => {
  any.assertWellFormed(any.applyAll(before, list));
});

property("an edit does not change the timeline that it was given", any.timeline, any.edit, (before, edit) => {
  const copy = structuredClone(before);
  edit(before);
  assert.deepEqual(before, copy);
});

property(
  "whatever an edit changes is touched, and nothing stops being touched",
  any.timeline,
  any.edit,
  (before, edit) => {
    const after = edit(before);
    const expected = MOMENTS.filter(
      (time) => labelAt(after, time) !== labelAt(before, time) || isTouched(before, time),
    );
    assert.ok(expected.every((time) => isTouched(after, time)));
  },
);

property(
  "drawing makes one segment of the range and leaves the rest",
  any.timeline,
  any.range,
  any.label,
  (before, range, label) => {
    const after = edits.draw(before, range, label);
    assert.deepEqual(spanAt(after.segments, range.start), { ...range, label, confidence: null });
    assertLabels(after, (time) => (contains(range, time) ? label : labelAt(before, time)));
  },
);

property("erasing empties the range and leaves the rest", any.timeline, any.range, (before, range) => {
  assertLabels(edits.erase(before, range), (time) => (contains(range, time) ? null : labelAt(before, time)));
});

property("relabelling keeps gaps and boundaries", any.timeline, any.range, (before, range) => {
  const after = edits.relabel(before, range, (label) => label + 10);
  assertLabels(after, (time) => labelAt(before, time) && labelAt(before, time) + (contains(range, time) ? 10 : 0));
  assert.ok(before.segments.every(({ start, end }) => hasEdge(after.segments, start) && hasEdge(after.segments, end)));
});

property("a split changes no label, and a merge takes it back", any.timeline, any.time, (before, time) => {
  const after = edits.split(before, time);
  fc.pre(after !== before);
  assert.equal(after.segments.length, before.segments.length + 1);
  assertLabels(after, (moment) => labelAt(before, moment));
  assert.deepEqual(edits.mergeInto(after, time, -1).segments, before.segments);
  assert.deepEqual(edits.mergeInto(after, time - 1, 1).segments, before.segments);
});

property(
  "a boundary moved within its limits takes both neighbours along, and can move back",
  any.timeline,
  fc.nat(),
  fc.nat(),
  (before, which, where) => {
    fc.pre(before.segments.length > 0);
    const clock = new Clock([{ id: 1, duration_us: any.DURATION, frame_rate: 25 }]);
    const from = before.segments[which % before.segments.length].end;
    const { earliest, latest } = edits.boundaryLimits(before.segments, from, clock);
    const to = earliest + (where % (latest - earliest + 1));
    const after = edits.moveBoundary(before, from, to);
    assert.deepEqual(
      after.segments.map(({ label }) => label),
      before.segments.map(({ label }) => label),
    );
    assert.equal(labelAt(after, to - 1), labelAt(before, from - 1));
    if (to === latest && labelAt(before, from) === null) return; // The gap has closed.
    assert.equal(labelAt(after, to), labelAt(before, from));
    assert.deepEqual(edits.moveBoundary(after, to, from).segments, before.segments);
  },
);

property(
  "taking a range copies its labels and no others",
  any.timeline,
  any.timeline,
  any.range,
  (before, source, range) => {
    assertLabels(edits.take(before, source.segments, range), (time) =>
      labelAt(contains(range, time) ? source : before, time),
    );
  },
);

test("taking the other side's boundary leaves no extra cut", () => {
  const other = prelabel([0, 12, 1], [12, 20, 2]);
  assert.deepEqual(
    rowsOf(edits.take(prelabel([0, 10, 1], [10, 20, 2]), other.segments, seconds(10, 12))),
    rowsOf(other),
  );
});

test("moving a boundary touches what it swept and a little beyond", () => {
  const after = edits.moveBoundary(prelabel([0, 10, 1], [10, 20, 2]), 10 * SECOND, 13 * SECOND);
  assert.deepEqual(after.touched, [seconds(10, 13.5)]);
});
