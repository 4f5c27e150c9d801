/** Three-way merge of two layers that both began as `base`. */

import { disagreements, pair } from "./diff.js";
import { join } from "./edits.js";
import { clip, hasEdge, overlapping, slices, spanAt, union } from "./spans.js";

/**
 * The stretches where two people's edits touch and their results differ.
 * @param {Layer} base @param {Layer} mine @param {Layer} theirs @returns {Span[]}
 */
export function findConflicts(base, mine, theirs) {
  const theirEdits = editedByPerson(base, theirs);
  const contested = editedByPerson(base, mine).flatMap((myEdit) =>
    overlapping(theirEdits, { start: myEdit.start - 1, end: myEdit.end + 1 })
      .filter((theirEdit) => !areNeighbours(myEdit, theirEdit, mine, theirs))
      .map((theirEdit) => extentOfContest(myEdit, theirEdit)),
  );
  const differing = disagreements(pair(mine.segments, theirs.segments));
  return union(contested).flatMap((span) => {
    const inside = clip(differing, span);
    return inside.length ? [{ start: inside[0].start, end: inside[inside.length - 1].end }] : [];
  });
}

/**
 * Both sides' changes together. A person's edit always outranks a label that the model decoded again.
 * @param {Layer} base @param {Layer} mine @param {Layer} theirs
 * @param {(Span & { winner: Layer })[]} rulings for each conflict, `mine` or `theirs`
 * @returns {Layer}
 */
export function merge(base, mine, theirs, rulings) {
  const myEdits = editedByPerson(base, mine);
  const theirEdits = editedByPerson(base, theirs);

  /** @param {number} time */
  function segmentAt(time) {
    const [original, my, their] = [base, mine, theirs].map((side) => spanAt(side.segments, time));
    if (spanAt(myEdits, time)) return my;
    if (spanAt(theirEdits, time)) return their;
    return my?.label === original?.label && my?.confidence === original?.confidence ? their : my;
  }

  /** A yes-or-no fact, from the side that changed it. @param {(side: Layer) => boolean} fact */
  const changedFact = (fact) => (fact(mine) === fact(base) ? fact(theirs) : fact(mine));

  /** @type {Segment[]} */
  const segments = [];
  /** @type {Span[]} */
  const touched = [];
  const lists = [base, mine, theirs].flatMap((side) => [side.segments, side.touched]);
  for (const { start, end } of slices(...lists, rulings)) {
    const winner = spanAt(rulings, start)?.winner;
    const isTouched = (/** @type {Layer} */ side) => Boolean(spanAt(side.touched, start));
    if (winner ? isTouched(winner) : changedFact(isTouched)) touched.push({ start, end });

    const source = winner ? spanAt(winner.segments, start) : segmentAt(start);
    if (!source) continue;
    const isCut = (/** @type {Layer} */ side) => hasEdge(side.segments, start);
    const judge = winner ?? spanAt(rulings, start - 1)?.winner;
    const piece = { ...source, start, end };
    const last = segments.at(-1);
    const continues = last?.end === start && last.label === piece.label;
    if (continues && !(judge ? isCut(judge) : changedFact(isCut))) segments.splice(-1, 1, join(last, piece));
    else segments.push(piece);
  }
  return { segments, touched: union(touched) };
}

/** Where a person, not the model, has changed or confirmed `base`. @param {Layer} base @param {Layer} side */
export function editedByPerson(base, side) {
  return union(
    slices(base.segments, base.touched, side.segments, side.touched).filter(({ start }) => {
      const isTouched = Boolean(spanAt(side.touched, start));
      if (isTouched !== Boolean(spanAt(base.touched, start))) return true;
      const segment = spanAt(side.segments, start);
      const isModelLabel = !isTouched && segment !== undefined && segment.confidence !== null;
      return segment?.label !== spanAt(base.segments, start)?.label && !isModelLabel;
    }),
  );
}

/**
 * Edits that only meet are independent if both sides have a boundary there. Otherwise one has moved a boundary that
 * the other relies on, and keeping both would leave a sliver that neither person made.
 * @param {Span} a @param {Span} b @param {Layer} mine @param {Layer} theirs
 */
function areNeighbours(a, b, mine, theirs) {
  const meeting = Math.max(a.start, b.start);
  return meeting === Math.min(a.end, b.end) && hasEdge(mine.segments, meeting) && hasEdge(theirs.segments, meeting);
}

/**
 * A small edit in the middle of a large one puts only itself in question.
 * @param {Span} a @param {Span} b @returns {Span}
 */
function extentOfContest(a, b) {
  if (a.start < b.start && b.end < a.end) return b;
  if (b.start < a.start && a.end < b.end) return a;
  return { start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) };
}
