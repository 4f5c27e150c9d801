import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";

import { between, roughly } from "../../../../static/forecasting/words.js";

const UNITS = { s: 1, min: 60, h: 3600 };
const read = (text) =>
  [...text.replace("½", ".5").matchAll(/([\d.]+) (s|min|h)/g)].reduce((sum, [, n, unit]) => sum + n * UNITS[unit], 0);

test("a rough time is near the true one, and never falls as that rises", () => {
  const isFaithful = (seconds) => {
    assert.ok(Math.abs(read(roughly(seconds)) - seconds) <= 0.2 * seconds, roughly(seconds));
    assert.ok(read(roughly(seconds)) <= read(roughly(seconds + 1)));
  };
  fc.assert(fc.property(fc.oneof(fc.integer({ min: 1, max: 300 }), fc.integer({ min: 1, max: 40_000 })), isFaithful), {
    seed: 1,
    numRuns: 1000,
  });
});

test("a range names a shared unit once", () => {
  const ranges = [
    [480, 1140],
    [40, 180],
    [900, 4500],
    [3900, 7200],
    [0, 1],
  ].map(([low, high]) => between({ low, high }));
  assert.deepEqual(ranges, ["8 to 19 min", "40 s to 3 min", "15 min to 1 h 15 min", "1 h 5 min to 2 h", "1 s"]);
});
