/** A timeline is made of layers that are edited and merged apart: its labels, and the events of each type. */

import { EMPTY } from "./edits.js";
import { editedByPerson, findConflicts, merge } from "./merge.js";

/** The key of the labels' layer. Any other key is the id of an event type. */
export const LABELS = 0;

/** @param {Timeline} timeline @param {number} key @returns {Layer} */
export const layerOf = (timeline, key) => (key === LABELS ? timeline : (timeline.events?.[key] ?? EMPTY));

/** @param {Timeline} timeline @param {number} key @param {Layer} layer @returns {Timeline} the same one if it holds that */
export function withLayer(timeline, key, layer) {
  if (layer === layerOf(timeline, key)) return timeline;
  const { segments, touched } = layer;
  if (key === LABELS) return { ...timeline, segments, touched };
  const { events: { [key]: _, ...events } = {}, ...labels } = timeline;
  if (segments.length || touched.length) Object.assign(events, { [key]: { segments, touched } });
  return Object.keys(events).length ? { ...labels, events } : labels;
}

/** The layers that any of these timelines has. @param {Timeline[]} timelines */
export const keysOf = (...timelines) => [
  ...new Set([LABELS, ...timelines.flatMap(({ events = {} }) => Object.keys(events).map(Number))]),
];

/** @template {Place} T @param {T[]} places @param {number} key */
export const inLayer = (places, key) => places.filter(({ layer }) => layer === key);

/**
 * What `find` says of each layer of these timelines, by time. Those of different layers may overlap.
 * @template {Span} T @param {Timeline[]} timelines @param {(layers: Layer[], key: number) => T[]} find
 * @returns {(T & Place)[]}
 */
export function placesIn(timelines, find) {
  return keysOf(...timelines)
    .flatMap((key) => {
      const layers = timelines.map((timeline) => layerOf(timeline, key));
      return find(layers, key).map((span) => ({ ...span, layer: key }));
    })
    .sort((a, b) => a.start - b.start || a.layer - b.layer);
}

/** @param {Timeline} base @param {Timeline} side */
export const placesEdited = (base, side) => placesIn([base, side], ([from, to]) => editedByPerson(from, to));

/** @param {Timeline} base @param {Timeline} mine @param {Timeline} theirs */
export const placesInConflict = (base, mine, theirs) =>
  placesIn([base, mine, theirs], ([original, my, their]) => findConflicts(original, my, their));

/**
 * @param {Timeline} base @param {Timeline} mine @param {Timeline} theirs
 * @param {(Place & { winner: Timeline })[]} rulings for each conflict, `mine` or `theirs`
 * @returns {Timeline}
 */
export function mergeLayers(base, mine, theirs, rulings) {
  return keysOf(base, mine, theirs).reduce((merged, key) => {
    const ruled = inLayer(rulings, key).map((ruling) => ({ ...ruling, winner: layerOf(ruling.winner, key) }));
    return withLayer(merged, key, merge(layerOf(base, key), layerOf(mine, key), layerOf(theirs, key), ruled));
  }, EMPTY);
}
