import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";

import { confirm, draw, moveBoundary, relabel, split } from "../../../../static/editor/model/edits.js";
import { findConflicts, merge } from "../../../../static/editor/model/merge.js";
import { SECOND, spanAt } from "../../../../static/editor/model/spans.js";
import { WorkingCopy } from "../../../../static/editor/model/working-copy.js";
import * as any from "./generators.js";
import { MOMENTS, applyAll, labelAt, prelabel, rowsOf, seconds } from "./generators.js";

const fork = fc
  .tuple(any.timeline, any.someEdits, any.someEdits)
  .map(([base, mine, theirs]) => ({ base, mine: applyAll(base, mine), theirs: applyAll(base, theirs) }));

const forkProperty = (name, check) => test(name, () => fc.assert(fc.property(fork, check)));

function settle(base, mine, theirs, winner) {
  return merge(
    base,
    mine,
    theirs,
    findConflicts(base, mine, theirs).map((span) => ({ ...span, winner })),
  );
}

const BASE = prelabel([0, 10, 1], [10, 20, 2]);
const moveTo = (time) => moveBoundary(BASE, 10 * SECOND, time * SECOND);

forkProperty("merging with a side that did nothing changes nothing", ({ base, mine }) => {
  assert.deepEqual(findConflicts(base, mine, base), []);
  assert.deepEqual(merge(base, mine, base, []), mine);
  assert.deepEqual(merge(base, base, mine, []), mine);
});

forkProperty("the same edits on both sides are no conflict", ({ base, mine }) => {
  assert.deepEqual(findConflicts(base, mine, structuredClone(mine)), []);
  assert.deepEqual(merge(base, mine, structuredClone(mine), []), mine);
});

forkProperty("both people see the same conflicts", ({ base, mine, theirs }) => {
  assert.deepEqual(findConflicts(base, mine, theirs), findConflicts(base, theirs, mine));
});

forkProperty("no change is lost outside a conflict, and the winner has all of one", ({ base, mine, theirs }) => {
  const conflicts = findConflicts(base, mine, theirs);
  for (const winner of [mine, theirs]) {
    const merged = settle(base, mine, theirs, winner);
    any.assertWellFormed(merged);
    for (const time of MOMENTS) {
      const changed = [mine, theirs].filter((side) => labelAt(side, time) !== labelAt(base, time));
      const expected = spanAt(conflicts, time) ? [winner] : changed.length ? changed : [base];
      for (const side of expected) assert.equal(labelAt(merged, time), labelAt(side, time));
    }
  }
});

test("relabelling two neighbours is no conflict", () => {
  const [mine, theirs] = [relabel(BASE, seconds(0, 10), () => 3), relabel(BASE, seconds(10, 20), () => 4)];
  assert.deepEqual(findConflicts(BASE, mine, theirs), []);
  assert.deepEqual(rowsOf(merge(BASE, mine, theirs, [])), [
    [0, 10, 3],
    [10, 20, 4],
  ]);
});

test("one boundary moved to two places is one conflict, and either choice leaves no sliver", () => {
  for (const [mine, theirs] of [
    [moveTo(13), moveTo(7)],
    [moveTo(12), moveTo(16)],
    [moveTo(10.04), moveTo(9.96)],
  ]) {
    assert.equal(findConflicts(BASE, mine, theirs).length, 1);
    for (const winner of [mine, theirs]) assert.deepEqual(rowsOf(settle(BASE, mine, theirs, winner)), rowsOf(winner));
  }
});

test("confirming what the other person relabelled is a conflict", () => {
  assert.deepEqual(findConflicts(BASE, confirm(BASE, seconds(4, 5)), draw(BASE, seconds(0, 10), 3)), [seconds(4, 5)]);
});

test("a split is kept", () => {
  const merged = merge(BASE, split(BASE, 4 * SECOND), draw(BASE, seconds(15, 20), 3), []);
  assert.deepEqual(rowsOf(merged), [
    [0, 4, 1],
    [4, 10, 1],
    [10, 15, 2],
    [15, 20, 3],
  ]);
});

test("a person's edit outranks what the model decoded again for the other", () => {
  const decoded = { ...prelabel([0, 20, 3]), touched: [seconds(1, 2)] };
  const edited = draw(BASE, seconds(12, 14), 4);
  for (const [mine, theirs] of [
    [decoded, edited],
    [edited, decoded],
  ]) {
    assert.deepEqual(findConflicts(BASE, mine, theirs), []);
    assert.deepEqual(rowsOf(merge(BASE, mine, theirs, [])), [
      [0, 12, 3],
      [12, 14, 4],
      [14, 20, 3],
    ]);
  }
});

test("undo walks back through every state, and redo forward again", () => {
  fc.assert(
    fc.property(any.timeline, any.someEdits, (start, list) => {
      const copy = new WorkingCopy(start);
      const states = [start];
      for (const edit of list) if (copy.apply("Edit", edit(copy.timeline))) states.push(copy.timeline);
      for (const state of states.slice(0, -1).reverse()) assert.ok(copy.undo() && copy.timeline === state);
      assert.equal(copy.canUndo, false);
      for (const state of states.slice(1)) assert.ok(copy.redo() && copy.timeline === state);
      assert.equal(copy.canRedo, false);
    }),
  );
});

test("undo after a merge never reverts the other person's work", () => {
  fc.assert(
    fc.property(any.timeline, any.someEdits, any.someEdits, (base, myEdits, theirEdits) => {
      const copy = new WorkingCopy(base);
      for (const edit of myEdits) copy.apply("Edit", edit(copy.timeline));
      const [mine, theirs] = [copy.timeline, applyAll(base, theirEdits)];
      copy.adopt(base, theirs, settle(base, mine, theirs, theirs));
      while (copy.undo());
      any.assertWellFormed(copy.timeline);
      const theirWork = MOMENTS.filter((time) => labelAt(theirs, time) !== labelAt(base, time));
      assert.deepEqual(
        theirWork.map((time) => labelAt(copy.timeline, time)),
        theirWork.map((time) => labelAt(theirs, time)),
      );
    }),
  );
});

test("undo after a merge still takes back one's own work", () => {
  const copy = new WorkingCopy(BASE);
  const theirs = draw(BASE, seconds(15, 20), 3);
  copy.apply("Label", draw(BASE, seconds(2, 4), 4));
  const merged = merge(BASE, copy.timeline, theirs, []);
  copy.adopt(BASE, theirs, merged);
  copy.undo();
  assert.deepEqual(copy.timeline, theirs);
  copy.redo();
  assert.deepEqual(copy.timeline, merged);
});
