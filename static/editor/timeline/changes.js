/** Where two pictures of the timeline differ, so that an edit draws only that stretch again. */

/** @typedef {Span & { label?: number | null, confidence?: number | null }} Drawn */

/**
 * One span around all the differences between lists in the same place. It is empty if there are none.
 * @param {Drawn[][]} before @param {Drawn[][]} after @returns {Span}
 */
export function changedStretch(before, after) {
  const edges = after.flatMap((list, index) => edgesOfChange(before[index], list));
  return edges.length ? { start: Math.min(...edges), end: Math.max(...edges) } : { start: 0, end: 0 };
}

/** @param {Drawn[]} one @param {Drawn[]} other */
function edgesOfChange(one, other) {
  if (one === other) return [];
  const shorter = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && looksAlike(one[head], other[head])) head++;
  while (head + tail < shorter && looksAlike(one[one.length - 1 - tail], other[other.length - 1 - tail])) tail++;
  return [one, other].flatMap((list) =>
    head + tail < list.length ? [list[head].start, list[list.length - 1 - tail].end] : [],
  );
}

/** @param {Drawn} one @param {Drawn} other */
const looksAlike = (one, other) =>
  one === other ||
  (one.start === other.start &&
    one.end === other.end &&
    one.label === other.label &&
    one.confidence === other.confidence);
