import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";

import { Clock } from "../../../../static/editor/model/clock.js";
import { EMPTY, erase, moveBoundary } from "../../../../static/editor/model/edits.js";
import { EventTypes } from "../../../../static/editor/model/event-types.js";
import { confirm, mark, move, pointAt } from "../../../../static/editor/model/events.js";
import * as layers from "../../../../static/editor/model/layers.js";
import { correct, withDetected } from "../../../../static/editor/model/out-of-body.js";
import { SECOND, covers, lengthOf, spanAt, union } from "../../../../static/editor/model/spans.js";
import { Watched } from "../../../../static/editor/model/watched.js";
import { WorkingCopy } from "../../../../static/editor/model/working-copy.js";
import * as any from "./generators.js";
import { DURATION, MOMENTS, applyAll, labelAt, prelabel, rowsOf, seconds } from "./generators.js";

const { LABELS, layerOf, mergeLayers, placesInConflict, withLayer } = layers;
const [BLEEDING, SMOKE, CLIP] = [7, 8, 9];
const KEYS = [LABELS, BLEEDING, SMOKE, CLIP];
const TYPES = [BLEEDING, SMOKE, CLIP].map((id) => ({ id, kind: id === CLIP ? "point" : "range" }));

const property = (name, ...rest) => test(name, () => fc.assert(fc.property(...rest), { numRuns: 300 }));

const nth = ({ segments }, index) => segments[index % segments.length];

/** Any one thing that a person can do in a type's lane, as a function from layer to layer. */
function editOf(type) {
  const place = type === CLIP ? fc.constantFrom(...MOMENTS).map(pointAt) : any.range;
  const withEvent = (edit) =>
    fc.tuple(fc.nat(9), fc.constantFrom(...MOMENTS)).map(([index, time]) => (layer) => {
      const event = nth(layer, index);
      return event ? edit(layer, event, time) : layer;
    });
  return fc.oneof(
    place.map((span) => (layer) => mark(layer, span, type)),
    any.range.map((span) => (layer) => confirm(layer, span)),
    any.range.map((span) => (layer) => erase(layer, span)),
    withEvent((layer, event, time) => move(layer, event, Math.min(time, DURATION - lengthOf(event)))),
    withEvent((layer, event, time) => (type === CLIP ? layer : moveBoundary(layer, event.end, time))),
  );
}

const edit = fc
  .constantFrom(...KEYS)
  .chain((key) =>
    (key === LABELS ? any.edit : editOf(key)).map(
      (change) => (timeline) => withLayer(timeline, key, change(layerOf(timeline, key))),
    ),
  );
const someEdits = fc.array(edit, { minLength: 1, maxLength: 6 });
const suggestions = (type) =>
  fc
    .array(any.range, { maxLength: 3 })
    .map((spans) => union(spans).map((span) => ({ ...span, label: type, confidence: 0.7 })));
const timeline = fc
  .tuple(any.timeline, suggestions(BLEEDING), someEdits)
  .map(([labels, segments, edits]) => applyAll(withLayer(labels, BLEEDING, { segments, touched: [] }), edits));
const fork = fc
  .tuple(timeline, someEdits, someEdits)
  .map(([base, mine, theirs]) => ({ base, mine: applyAll(base, mine), theirs: applyAll(base, theirs) }));

const at = (timeline, key, time) => labelAt(layerOf(timeline, key), time);
const settle = (base, mine, theirs, winner) =>
  mergeLayers(
    base,
    mine,
    theirs,
    placesInConflict(base, mine, theirs).map((place) => ({ ...place, winner })),
  );

property("every layer stays well formed", timeline, (edited) => {
  for (const key of KEYS) any.assertWellFormed(layerOf(edited, key));
});

property("events reach the server and come back, and a point has no length there", timeline, (edited) => {
  const parts = [4, 6, 10].map((length, id) => ({ id, duration_us: length * SECOND }));
  const types = new EventTypes(TYPES, new Clock(parts));
  const wire = types.toWire(edited);
  for (const { type, start_us, end_us } of wire.events) assert.equal(start_us === end_us, type === CLIP);
  const back = types.fromWire(wire);
  assert.deepEqual(layerOf(back, CLIP), layerOf(edited, CLIP));
  for (const key of [BLEEDING, SMOKE]) {
    assert.deepEqual(union(layerOf(back, key).segments), union(layerOf(edited, key).segments));
    assert.deepEqual(layerOf(back, key).touched, layerOf(edited, key).touched);
  }
});

property(
  "a merge loses no change outside a conflict, and the winner has all of one",
  fork,
  ({ base, mine, theirs }) => {
    const conflicts = placesInConflict(base, mine, theirs);
    for (const winner of [mine, theirs]) {
      const merged = settle(base, mine, theirs, winner);
      for (const key of KEYS) {
        any.assertWellFormed(layerOf(merged, key));
        for (const time of MOMENTS) {
          const changed = [mine, theirs].filter((side) => at(side, key, time) !== at(base, key, time));
          const isContested = spanAt(layers.inLayer(conflicts, key), time);
          for (const side of isContested ? [winner] : changed.length ? changed : [base])
            assert.equal(at(merged, key, time), at(side, key, time));
        }
      }
      assert.ok(layerOf(merged, CLIP).segments.every((point) => lengthOf(point) === 1));
    }
  },
);

property(
  "undo after a merge never reverts the other person's events",
  timeline,
  someEdits,
  someEdits,
  (base, my, their) => {
    const copy = new WorkingCopy(base);
    for (const change of my) copy.apply("Edit", change(copy.timeline));
    const theirs = applyAll(base, their);
    copy.adopt(base, theirs, settle(base, copy.timeline, theirs, theirs));
    while (copy.undo());
    for (const key of KEYS)
      for (const time of MOMENTS.filter((time) => at(theirs, key, time) !== at(base, key, time)))
        assert.equal(at(copy.timeline, key, time), at(theirs, key, time));
  },
);

test("the same stretch in two lanes is no conflict, but an event where the other saw none is", () => {
  const only = (key, layer) => withLayer(EMPTY, key, layer);
  const bleeding = only(BLEEDING, mark(EMPTY, seconds(2, 4), BLEEDING));
  assert.deepEqual(placesInConflict(EMPTY, bleeding, only(SMOKE, mark(EMPTY, seconds(2, 4), SMOKE))), []);
  assert.deepEqual(placesInConflict(EMPTY, bleeding, only(BLEEDING, confirm(EMPTY, seconds(0, 20)))), [
    { ...seconds(2, 4), layer: BLEEDING },
  ]);
});

test("a suggestion becomes a person's only once all of it is checked", () => {
  const partly = mark(prelabel([5, 15, BLEEDING]), seconds(3, 8), BLEEDING);
  assert.deepEqual(rowsOf(partly), [[3, 15, BLEEDING]]);
  assert.deepEqual([partly.segments[0].confidence, partly.touched], [0.8, [seconds(3, 8)]]);
  assert.equal(confirm(partly, seconds(8, 15)).segments[0].confidence, null);
});

property(
  "no run of edits uncovers what was not watched, or stores a finding that nobody checked",
  suggestions(SMOKE),
  fc.array(any.range, { maxLength: 2 }).map(union),
  fc.array(editOf(SMOKE), { minLength: 1, maxLength: 6 }),
  (detected, watched, edits) => {
    let own = EMPTY;
    for (const change of edits) {
      const edited = change(withDetected(own, detected));
      const { layer, unwatched, uncovers } = correct(own, edited, detected, watched);
      if (!uncovers) own = layer;
      const shown = withDetected(own, detected);
      any.assertWellFormed(own);
      any.assertWellFormed(shown);
      assert.ok(own.segments.every((event) => covers(own.touched, event)));
      if (!unwatched.length) assert.deepEqual(union(shown.segments), union(edited.segments));
      for (const time of MOMENTS.filter((time) => !spanAt(watched, time)))
        if (spanAt(detected, time) || spanAt(own.touched, time)) assert.ok(spanAt(shown.segments, time));
    }
  },
);

test("playing counts as watching, but not too fast, backwards or over a stall", () => {
  const watched = new Watched();
  watched.record(seconds(0, 0.5), 1);
  watched.record(seconds(0.5, 1), 2);
  watched.record(seconds(1, 1.5), 4);
  watched.record(seconds(3, 2.5), 1);
  watched.record(seconds(4, 9), 1);
  assert.deepEqual(watched.spans, [seconds(0, 1)]);
});
