/** Times, dates and labels as people read them. */

import { SECOND } from "../model/spans.js";

const pad = (/** @type {number} */ number) => String(number).padStart(2, "0");
const numbers = new Intl.NumberFormat("en");
const dates = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
});

/** "2:03" or "1:02:03". @param {number} time */
export function clockTime(time) {
  const seconds = Math.floor(time / SECOND);
  const minutes = Math.floor(seconds / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`}:${pad(seconds % 60)}`;
}

/** To the hundredth of a second, which tells frames apart. @param {number} time */
export const timecode = (time) => `${clockTime(time)}.${pad(Math.floor((time % SECOND) / 10_000))}`;

/** A point is given by its one time. @param {Span} span */
export const timeRange = ({ start, end }) =>
  end - start === 1 ? timecode(start) : `${timecode(start)} – ${timecode(end)}`;

/** "0.04 s", "12 s", "3 min 5 s" or "1 h 20 min", and "point" for a point event's. @param {number} length */
export function duration(length) {
  if (length === 1) return "point";
  const seconds = Math.round(length / SECOND);
  if (seconds < 10) return `${Number((length / SECOND).toFixed(2))} s`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** @param {number} share @param {number} [digits] */
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;

/** @param {string} iso */
export const dateTime = (iso) => dates.format(new Date(iso));

/** @param {string[]} path */
export const pathText = (path) => path.join(" › ");

/**
 * Cuts the longest words first, so that the start of each survives: "Gallb. Diss." and "Gallb. Retr." still differ.
 * @param {string} name @param {number} letters how many there is room for
 */
export function shorten(name, letters) {
  const words = name.split(" ");
  for (let kept = name.length; kept >= 2; kept--) {
    const short = words.map((word) => (word.length > kept + 1 ? `${word.slice(0, kept)}.` : word)).join(" ");
    if (short.length <= letters) return short;
  }
  return `${name.slice(0, letters - 1).trimEnd()}…`;
}

/** @param {EventType} type */
export const absenceOf = ({ name, out_of_body }) => (out_of_body ? "Inside the body" : `No ${name}`);

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${numbers.format(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {Person | null} person */
export const nameOf = (person) => person?.name ?? "A former member";

/** Whoever or whatever made it. @param {RevisionSummary} revision */
export function sourceOf({ author, timeline }) {
  // An annotator's imported timeline is named after them, whoever imported it.
  const isAnnotators = timeline.kind === "imported" && timeline.name !== "Imported";
  return author && !isAnnotators ? author.name : timeline.name;
}
