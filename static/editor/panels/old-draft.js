/** Asks before edits that were left in the browser reopen a case that is under review. */

import { byId } from "../ui/dom.js";
import { count, dateTime, timeRange } from "../ui/format.js";

const MOST_PLACES = 3;

/**
 * @param {import("../editor.js").Editor} editor @param {Date} date @param {Span[]} places where the edits are
 * @returns {Promise<string>} "apply", "discard" or "later"
 */
export function askAboutDraft({ review }, date, places) {
  const dialog = byId("old-draft", HTMLDialogElement);
  const listed = places.slice(0, MOST_PLACES).map(timeRange);
  if (places.length > MOST_PLACES) listed.push(count(places.length - MOST_PLACES, "more place"));
  byId("old-draft-summary").textContent =
    `This browser holds edits of yours from ${dateTime(date.toISOString())} that were never saved` +
    `${listed.length ? `, at ${listed.join(", ")}` : ""}. ` +
    `The case is now ${review.value.status}, and applying them reopens it.`;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue || "later")));
}
