import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";

import { agreement, disagreements, pair } from "../../../../static/editor/model/diff.js";
import { take } from "../../../../static/editor/model/edits.js";
import { spanAt } from "../../../../static/editor/model/spans.js";
import * as any from "./generators.js";
import { MOMENTS, labelAt, prelabel } from "./generators.js";

test("the disagreements are exactly the moments whose labels differ", () => {
  fc.assert(
    fc.property(any.timeline, any.timeline, (a, b) => {
      const found = disagreements(pair(a.segments, b.segments));
      return MOMENTS.every((time) => Boolean(spanAt(found, time)) === (labelAt(a, time) !== labelAt(b, time)));
    }),
  );
});

test("taking the other side of every disagreement leaves none", () => {
  fc.assert(
    fc.property(any.timeline, any.timeline, (a, b) => {
      const taken = disagreements(pair(a.segments, b.segments)).reduce((copy, span) => take(copy, b.segments, span), a);
      assert.deepEqual(disagreements(pair(taken.segments, b.segments)), []);
    }),
  );
});

test("agreement matches a worked example", () => {
  // Of 50 s, 20 are yes-yes, 5 yes-no, 10 no-yes and 15 no-no: 70% agree, where chance gives 50%.
  const a = prelabel([0, 25, 1], [25, 50, 2]);
  const b = prelabel([0, 20, 1], [20, 25, 2], [25, 35, 1], [35, 50, 2]);
  const { share, kappa } = agreement(pair(a.segments, b.segments));
  assert.deepEqual([share.toFixed(6), kappa.toFixed(6)], ["0.700000", "0.400000"]);
});

test("figures that are undefined are null", () => {
  const pairings = pair(prelabel([0, 5, 1]).segments, prelabel([0, 5, 2]).segments);
  assert.deepEqual(
    agreement(pairings, () => "one phase"),
    { share: 1, kappa: null },
  );
  assert.deepEqual(agreement([]), { share: null, kappa: null });
});
