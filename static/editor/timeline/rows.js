/** The timeline's rows, from top to bottom. */

/**
 * @typedef {object} Row
 * @property {"ruler" | "thumbnails" | "lane" | "touched" | "events" | "confidence" | "surprise" | "compared"} kind
 * @property {string} name
 * @property {number} index a lane's level, an event type's id, or which of the compared timelines it is
 * @property {number} top
 * @property {number} height
 */

const LANE_HEIGHT = matchMedia("(pointer: coarse)").matches ? 36 : 26;
const EVENTS_HEIGHT = matchMedia("(pointer: coarse)").matches ? 30 : 19;

/** @param {import("../editor.js").Editor} editor */
export function layOutRows({ clock, compared, copy, eventTypes, surprises, taxonomy, workspace }) {
  /** @type {Row[]} */
  const rows = [];
  /** @param {Row["kind"]} kind @param {string} name @param {number} height */
  const add = (kind, name, height, index = 0) => rows.push({ kind, name, index, height, top: bottomOf(rows) });

  add("ruler", "", 24);
  if (clock.parts.some((part) => part.thumbnails)) add("thumbnails", "Video", 38);
  taxonomy.levels.forEach((name, level) => add("lane", name, LANE_HEIGHT, level));
  add("touched", "", 6);
  compared?.rows.forEach(({ name }, index) => add("compared", name, 22, index));
  if (workspace.guidance || copy.timeline.segments.some(({ confidence }) => confidence !== null))
    add("confidence", "Confidence", 22);
  if (surprises.value) add("surprise", "Surprise", 16);
  for (const { id, name } of eventTypes.all) add("events", name, EVENTS_HEIGHT, id);
  return rows;
}

/** @param {Row} row @param {import("../model/selection.js").Selection} selection */
export const isActive = ({ kind, index }, { level, type }) =>
  type ? kind === "events" && index === type.id : kind === "lane" && index === level;

/** @param {Row[]} rows */
export const bottomOf = (rows) => rows.reduce((sum, row) => sum + row.height, 0);
