/** Searching and combining sorted lists of half-open spans that do not overlap. */

export const SECOND = 1_000_000;

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {Span} span */
export const lengthOf = (span) => span.end - span.start;

/** @param {Span[]} spans */
export const totalLength = (spans) => spans.reduce((sum, span) => sum + lengthOf(span), 0);

/** @param {Span} span @param {number} time */
export const contains = (span, time) => span.start <= time && time < span.end;

/**
 * The index of the first span that ends after `time`, or the list's length.
 * @param {Span[]} spans @param {number} time
 */
export function indexFrom(spans, time) {
  let low = 0;
  let high = spans.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @template {Span} T @param {T[]} spans @param {number} time @returns {T | undefined} */
export function spanAt(spans, time) {
  const span = spans[indexFrom(spans, time)];
  return span && span.start <= time ? span : undefined;
}

/** Whether all of `range` lies in one of `spans`. @param {Span[]} spans @param {Span} range */
export const covers = (spans, range) => (spanAt(spans, range.start)?.end ?? -Infinity) >= range.end;

/**
 * The span at `time`, or else the gap there.
 * @param {Span[]} spans @param {number} time @param {number} duration @returns {Span}
 */
export function stretchAt(spans, time, duration) {
  const next = indexFrom(spans, time);
  return spanAt(spans, time) ?? { start: spans[next - 1]?.end ?? 0, end: spans[next]?.start ?? duration };
}

/** Whether a span starts or ends at `time`. @param {Span[]} spans @param {number} time */
export const hasEdge = (spans, time) => spanAt(spans, time - 1) !== spanAt(spans, time);

/** @param {Span[]} spans @param {number} time @returns {number | undefined} */
export function nearestEdge(spans, time) {
  const next = indexFrom(spans, time);
  const edges = [spans[next - 1]?.end, spans[next]?.start, spans[next]?.end].filter((edge) => edge !== undefined);
  return edges.sort((a, b) => Math.abs(a - time) - Math.abs(b - time))[0];
}

/**
 * The first span that starts after `time` or, backwards, before it. From the last it goes round to the first.
 * @template {Span} T @param {T[]} spans @param {number} time @param {-1 | 1} direction @returns {T | undefined}
 */
export function nextAfter(spans, time, direction) {
  const ahead = direction > 0 ? spans : spans.toReversed();
  return ahead.find(({ start }) => (start - time) * direction > 0) ?? ahead[0];
}

/** The spans that share any time with `range`, whole. @template {Span} T @param {T[]} spans @param {Span} range */
export function overlapping(spans, range) {
  const first = indexFrom(spans, range.start);
  let last = first;
  while (last < spans.length && spans[last].start < range.end) last++;
  return spans.slice(first, last);
}

/** What lies inside `range`. @template {Span} T @param {T[]} spans @param {Span} range @returns {T[]} */
export function clip(spans, range) {
  if (lengthOf(range) <= 0) return [];
  // Whole spans are shared, not copied, so that a step of undo costs little memory.
  return overlapping(spans, range).map((span) =>
    span.start >= range.start && span.end <= range.end
      ? span
      : { ...span, start: Math.max(span.start, range.start), end: Math.min(span.end, range.end) },
  );
}

/**
 * `spans` with `inside` in place of whatever was in `range`.
 * @template {Span} T @param {T[]} spans @param {Span} range @param {T[]} inside
 */
export function replace(spans, range, inside) {
  const before = clip(spans, { start: -Infinity, end: range.start });
  return before.concat(inside, clip(spans, { start: range.end, end: Infinity }));
}

/** All the time that some span covers. @param {Span[]} spans in any order, and free to overlap @returns {Span[]} */
export function union(spans) {
  /** @type {Span[]} */
  const joined = [];
  let last;
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else if (start < end) joined.push((last = { start, end }));
  }
  return joined;
}

/**
 * Time cut at every edge of every list, so that nothing changes within a slice.
 * @param {Span[][]} lists @returns {Span[]}
 */
export function slices(...lists) {
  const edges = new Set();
  for (const list of lists) for (const span of list) edges.add(span.start).add(span.end);
  const times = Float64Array.from(edges).sort();
  return Array.from(times.subarray(1), (end, index) => ({ start: times[index], end }));
}

/** What lies inside any of `others`. @template {Span} T @param {T[]} spans @param {Span[]} others */
export const intersect = (spans, others) => others.flatMap((other) => clip(spans, other));

/** What is left, with spans that touch joined. @param {Span[]} spans @param {Span[]} holes */
export function subtract(spans, holes) {
  /** @type {Span[]} */
  const left = [];
  const joinedHoles = union(holes);
  for (let { start, end } of union(spans)) {
    for (const hole of clip(joinedHoles, { start, end })) {
      if (start < hole.start) left.push({ start, end: hole.start });
      start = hole.end;
    }
    if (start < end) left.push({ start, end });
  }
  return left;
}
