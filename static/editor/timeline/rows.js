/** The timeline's rows, from top to bottom. */

/**
 * @typedef {object} Row
 * @property {"ruler" | "thumbnails" | "lane" | "touched" | "confidence" | "surprise" | "compared"} kind
 * @property {string} name
 * @property {number} index a lane's level, or which of the compared timelines it is
 * @property {number} top
 * @property {number} height
 */

const LANE_HEIGHT = matchMedia("(pointer: coarse)").matches ? 36 : 26;

/** @param {import("../editor.js").Editor} editor */
export function layOutRows({ clock, compared, copy, surprises, taxonomy, workspace }) {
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
  return rows;
}

/** @param {Row[]} rows */
export const bottomOf = (rows) => rows.reduce((sum, row) => sum + row.height, 0);
