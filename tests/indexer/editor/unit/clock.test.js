import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";

import { Clock } from "../../../../static/editor/model/clock.js";
import { SECOND, contains } from "../../../../static/editor/model/spans.js";
import * as any from "./generators.js";
import { DURATION, MOMENTS, labelAt } from "./generators.js";

const frameRate = fc.constantFrom(null, 0.25, 24000 / 1001, 25, 30000 / 1001, 60);

const parts = fc.tuple(fc.uniqueArray(any.time, { maxLength: 4 }), frameRate).map(([joins, frame_rate]) => {
  const edges = [...new Set([0, ...joins, DURATION])].sort((a, b) => a - b);
  return edges.slice(1).map((end, index) => ({ id: 100 - index, duration_us: end - edges[index], frame_rate }));
});

test("a timeline survives the trip to part times and back", () => {
  fc.assert(
    fc.property(parts, any.timeline, (list, timeline) => {
      const clock = new Clock(list);
      const back = clock.fromWire(clock.toWire(timeline));
      any.assertWellFormed(back);
      assert.deepEqual(back.touched, timeline.touched);
      assert.deepEqual(back.segments, timeline.segments);
    }),
  );
});

test("every piece lies within its part", () => {
  fc.assert(
    fc.property(parts, any.timeline, (list, timeline) => {
      const clock = new Clock(list);
      const { segments, touched } = clock.toWire(timeline);
      return [...segments, ...touched].every(
        ({ part, start_us, end_us }) =>
          0 <= start_us && start_us < end_us && end_us <= clock.byId.get(part).duration_us,
      );
    }),
  );
});

test("reordering the parts moves no label off its picture", () => {
  fc.assert(
    fc.property(parts, any.timeline, (list, timeline) => {
      const [clock, reversed] = [new Clock(list), new Clock(list.toReversed())];
      const moved = reversed.fromWire(clock.toWire(timeline));
      return MOMENTS.every((time) => {
        const part = clock.partAt(time);
        return labelAt(moved, reversed.byId.get(part.id).start + time - part.start) === labelAt(timeline, time);
      });
    }),
  );
});

test("frames tile the case, and none crosses a join", () => {
  fc.assert(
    fc.property(parts, fc.nat(DURATION - 1), (list, time) => {
      const clock = new Clock(list);
      const frame = clock.frameAt(time);
      assert.ok(contains(frame, time));
      assert.deepEqual(clock.frameAt(frame.start), frame);
      assert.deepEqual(clock.frameAt(frame.end - 1), frame);
      assert.equal(clock.partAt(frame.start), clock.partAt(frame.end - 1));
      assert.equal(clock.nextCut(clock.nextCut(frame.start, 1), -1), frame.start);
    }),
  );
});

test("frames do not drift over four hours at 29.97 per second", () => {
  const clock = new Clock([{ id: 1, duration_us: 15_000 * SECOND, frame_rate: 30000 / 1001 }]);
  assert.equal(clock.frameAt(14_414.41 * SECOND).start, (432_000 * 1001 * SECOND) / 30000);
});
