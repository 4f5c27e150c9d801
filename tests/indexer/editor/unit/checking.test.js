import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";

import * as edits from "../../../../static/editor/model/edits.js";
import { NO_USUAL_ORDER, likelyLabels } from "../../../../static/editor/model/likely.js";
import { blipsIn, earlyPhases, gapsIn, missingPhases } from "../../../../static/editor/model/loose-ends.js";
import { Trail, paceAt } from "../../../../static/editor/model/pace.js";
import { PlaceCount } from "../../../../static/editor/model/places.js";
import { Sight } from "../../../../static/editor/model/sight.js";
import { Observable, Signal } from "../../../../static/editor/model/signal.js";
import { SECOND, nextAfter, spanAt, union } from "../../../../static/editor/model/spans.js";
import { WorkingCopy } from "../../../../static/editor/model/working-copy.js";
import { shorten } from "../../../../static/editor/ui/format.js";
import { MOMENTS, isTouched, label, labelAt, prelabel, range, seconds, time, timeline } from "./generators.js";

/** As much of the editor as `Sight` knows of. */
function open(start) {
  const [copy, player] = [new WorkingCopy(start), { changed: new Signal(), time: 0 }];
  const editor = { copy, player, review: new Observable({ status: "prelabelled" }), isEditable: true };
  const sight = new Sight(editor);
  function look(...times) {
    for (player.time of times) player.changed.emit();
  }
  const edit = (change) => copy.apply("Edit", sight.vet(copy.timeline, change(copy.timeline)));
  return { editor, copy, sight, look, edit };
}

test("labelling to the end checks what was seen, and the next edit what was seen since", () => {
  const { copy, look, edit } = open(edits.EMPTY);
  look(0);
  edit((layer) => edits.draw(layer, seconds(0, 1020), 1));
  assert.deepEqual(copy.timeline.touched, [seconds(0, 5)]);
  look(...Array.from({ length: 61 }, (_, second) => second * SECOND));
  edit((layer) => edits.draw(layer, seconds(60, 1020), 2));
  assert.deepEqual(copy.timeline.touched, [seconds(0, 65)]);
});

test("a deleted stretch is kept from the model but is not checked, nor is a label that is put there unseen", () => {
  const { copy, sight, look, edit } = open(prelabel([0, 100, 1]));
  look(0);
  edit((layer) => edits.erase(layer, seconds(20, 100)));
  assert.deepEqual([copy.timeline.touched, sight.checked], [[seconds(20, 100)], []]);
  look(50 * SECOND);
  edit((layer) => edits.draw(layer, seconds(20, 100), 2));
  assert.deepEqual(sight.checked, [seconds(45, 55)]);
  assert.deepEqual(sight.seenOf(seconds(3, 50)), [seconds(3, 5), seconds(45, 50)]);
});

test("the count of places never rises while the estimate falls", () => {
  const count = new PlaceCount();
  const shown = [
    [40, 600],
    [5, 90],
    [7, 60],
    [4, 40],
    [6, 55],
  ].map(([places, wrong]) => count.toShow(places, wrong));
  assert.deepEqual(shown, [0, 5, 0, 4, 6]);
});

test("whatever an edit changes is kept from the model, and no label is checked unseen", () => {
  const change = fc.oneof(
    fc.tuple(range, label).map((values) => (layer) => edits.draw(layer, ...values)),
    range.map((span) => (layer) => edits.erase(layer, span)),
    fc.tuple(time, time).map((values) => (layer) => edits.moveBoundary(layer, ...values)),
    time.map((at) => (layer) => edits.mergeInto(layer, at, 1)),
  );
  fc.assert(
    fc.property(timeline, change, (before, change) => {
      const { copy, look, edit } = open(before);
      look(0);
      edit(change);
      const after = copy.timeline;
      for (const moment of MOMENTS) {
        assert.equal(labelAt(after, moment), labelAt(change(before), moment));
        const isKept = isTouched(after, moment) || spanAt(after.segments, moment)?.confidence === null;
        assert.ok(isKept || labelAt(after, moment) === labelAt(before, moment));
        if (moment >= 5 * SECOND && labelAt(after, moment))
          assert.equal(isTouched(after, moment), isTouched(before, moment) && Boolean(labelAt(before, moment)));
      }
    }),
  );
});

test("watching is one step of undo, leaves gaps alone, and edits no case that is under review", () => {
  const start = prelabel([0, 10, 1], [12, 20, 2]);
  const { editor, copy, sight } = open(start);
  for (const span of [seconds(0, 4), seconds(4, 15)]) {
    sight.accept(span);
    sight.record();
  }
  assert.deepEqual(copy.timeline.touched, [seconds(0, 10), seconds(12, 15)]);
  copy.undo();
  editor.isUnderReview = true;
  sight.accept(seconds(0, 20));
  sight.record();
  assert.equal(copy.timeline, start);
  assert.deepEqual(sight.unchecked, []);
  copy.adopt(start, prelabel([0, 10, 3], [12, 20, 2]));
  assert.deepEqual(sight.unchecked, [seconds(0, 10)]);
});

test("playback slows before a doubt or a short segment, and hurries over what is checked", () => {
  const { segments } = prelabel([0, 100, 1], [100, 200, 2], [200, 203, 3], [203, 300, 1]);
  const confidenceAt = (moment) => (Math.abs(moment - 100 * SECOND) < 5 * SECOND ? 0.5 : 0.99);
  const pace = (second, checked = []) => paceAt(second * SECOND, segments, checked, confidenceAt);
  assert.deepEqual(
    [0, 85, 94, 100, 110, 201].map((second) => pace(second)),
    [16, 8, 1, 1, 16, 2],
  );
  assert.equal(pace(100, [seconds(90, 200)]), 16);
});

test("the last second before a stop passes only if playback goes on, and a seek or a stall never does", () => {
  const trail = new Trail();
  const passed = [];
  function play(from, to, step = 0.5) {
    for (let at = from; at < to; at += step) passed.push(trail.follow(seconds(at, at + step), 4) ?? []);
    return union(passed.flat());
  }
  assert.deepEqual(play(0, 10), [seconds(0, 6)]);
  assert.deepEqual(play(10, 20), [seconds(0, 16)]);
  play(50, 60);
  play(60, 80, 20);
  assert.deepEqual(play(80, 90), [seconds(0, 16), seconds(50, 56), seconds(80, 86)]);
});

test("the next stretch goes round the ends of the case", () => {
  const spans = [seconds(1, 2), seconds(5, 6)];
  const next = (second, direction) => spans.indexOf(nextAfter(spans, second * SECOND, direction));
  assert.deepEqual([next(1, 1), next(5, 1), next(5, -1), next(1, -1)], [1, 0, 0, 1]);
});

test("the digits offer what usually comes next, then what is recent, and the label just ended last", () => {
  const { segments } = prelabel([0, 1, 1], [1, 2, 2], [2, 3, 3]);
  const usualOrder = { ...NO_USUAL_ORDER, next: { 3: [7] }, common: [8, 1] };
  assert.deepEqual(likelyLabels(seconds(3, 9), segments, usualOrder, [5]), [7, 5, 2, 1, 8, 3]);
  assert.deepEqual(likelyLabels(seconds(2, 3), segments, NO_USUAL_ORDER, []), [3, 1, 2]);
});

test("loose ends: gaps but not slivers, and blips among phases but not among actions", () => {
  const { segments } = prelabel([0, 300, 1], [301, 305, 2], [305, 900, 3]);
  assert.deepEqual(gapsIn(segments, 1000 * SECOND), [seconds(900, 1000)]);
  assert.deepEqual(blipsIn(segments), [segments[1]]);
  assert.deepEqual(blipsIn(prelabel([0, 12, 1], [12, 16, 2], [16, 30, 1]).segments), []);
});

test("loose ends: a usual phase that is missing, or begins too early", () => {
  const phases = [..."ADCD"].map((name, index) => ({ name, ...seconds(index, index + 1) }));
  assert.deepEqual(missingPhases(phases, [..."ABCD"]), [{ name: "B", ...seconds(1, 1) }]);
  assert.deepEqual(earlyPhases(phases, [[..."AC"], [..."CD"]]), [{ ...phases[1], before: "C" }]);
});

test("names that share a word still differ when they are shortened", () => {
  const names = ["Gallbladder Dissection", "Gallbladder Retraction", "Mucosal Dissection", "Submucosal Dissection"];
  for (let letters = 9; letters < 25; letters++) {
    const short = names.map((name) => shorten(name, letters));
    assert.equal(new Set(short).size, names.length);
    assert.ok(short.every((name) => name.length <= letters));
  }
});
