import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";

import { disagreements, pair, segmentAgreement } from "../../../../static/editor/model/diff.js";
import { EMPTY, take } from "../../../../static/editor/model/edits.js";
import { LABELS } from "../../../../static/editor/model/layers.js";
import { halve, unsettled } from "../../../../static/editor/model/settling.js";
import * as any from "./generators.js";

const segments = (...rows) => rows.map(([start, end, label, confidence = null]) => ({ start, end, label, confidence }));
const differences = (a, b) => disagreements(pair(a, b)).map((each) => ({ ...each, layer: LABELS }));

test("each decision settles its own difference and no other, even where it leaves a gap", () => {
  fc.assert(
    fc.property(any.timeline, any.timeline, (a, b) => {
      const all = differences(a.segments, b.segments);
      all.reduce((copy, { start, end }, index) => {
        assert.deepEqual(unsettled(all, copy), all.slice(index));
        return take(copy, (index % 2 ? a : b).segments, { start, end });
      }, EMPTY);
    }),
  );
});

test("a model's guess settles nothing", () => {
  const all = differences(segments([0, 10, 1]), segments([0, 10, 2]));
  assert.deepEqual(unsettled(all, { segments: segments([0, 10, 1, 0.9]), touched: [] }), all);
});

test("only a disputed boundary is halved", () => {
  const sides = [segments([0, 10, 1], [10, 40, 2]), segments([0, 20, 1], [20, 25, 2], [25, 30, 3], [30, 40, 2])];
  const agreed = { segments: segments([0, 10, 1], [20, 25, 2], [30, 40, 2]), touched: [] };
  const halved = differences(...sides).reduce((layer, each) => halve(layer, each, sides), agreed);
  assert.deepEqual(halved.segments, segments([0, 15, 1], [15, 25, 2], [30, 40, 2]));
});

test("segment agreement matches a worked example", () => {
  // The first two match, with boundaries 0, 2, 2 and 4 apart. The third overlaps too little, and the fourth is alone.
  const a = segments([0, 10, 1], [10, 30, 2], [30, 40, 3]);
  const b = segments([0, 12, 1], [12, 26, 2], [26, 33, 3], [33, 40, 4]);
  assert.deepEqual(segmentAgreement(a, b), { f1: 4 / 7, offset: 2 });
  assert.deepEqual(segmentAgreement([], []), { f1: null, offset: null });
});
