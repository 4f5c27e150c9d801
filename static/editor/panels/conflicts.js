/** Merges someone else's save with ours, asking the person wherever the two collide. */

import { mergeLayers, placesInConflict } from "../model/layers.js";
import { overlapping } from "../model/spans.js";
import { button, byId, el, fill } from "../ui/dom.js";
import { absenceOf, count, pathText, sourceOf, timeRange } from "../ui/format.js";

/** @import { Editor } from "../editor.js" */

const MOST_NAMES = 4;

/**
 * @param {Editor} editor @param {Timeline} base @param {Timeline} mine @param {Timeline} theirs
 * @param {RevisionSummary | null} revision where `theirs` came from; null for another tab's draft
 */
export async function combine(editor, base, mine, theirs, revision) {
  const conflicts = placesInConflict(base, mine, theirs);
  if (!conflicts.length) return mergeLayers(base, mine, theirs, []);

  const other = !revision || revision.author?.id === editor.workspace.me.id ? "Your other tab" : sourceOf(revision);
  const sides = [
    { name: "Yours", timeline: mine },
    { name: other, timeline: theirs },
  ];
  editor.copy.locked = true;
  editor.conflict.value = { rows: sides, disputed: conflicts };
  editor.selection.setLayer(conflicts[0].layer);
  const winners = await ask(editor, conflicts, sides);
  editor.copy.locked = false;
  editor.conflict.value = null;
  return mergeLayers(
    base,
    mine,
    theirs,
    conflicts.map((span, index) => ({ ...span, winner: winners[index] })),
  );
}

/**
 * Takes the side panel's place rather than open a dialog, because deciding needs the video.
 * @param {Editor} editor @param {Place[]} conflicts @param {{ name: string, timeline: Timeline }[]} sides
 * @returns {Promise<Timeline[]>} the side chosen for each conflict
 */
function ask(editor, conflicts, sides) {
  const form = byId("conflicts", HTMLFormElement);

  /** @param {Place} span @param {number} index */
  const question = (span, index) =>
    el(
      "fieldset",
      {},
      el(
        "legend",
        {},
        button(timeRange(span), () => editor.visit(span), { className: "link" }),
      ),
      ...sides.map(({ name, timeline }, side) =>
        el(
          "label",
          {},
          el("input", { type: "radio", name: `conflict-${index}`, value: String(side), required: true }),
          el("span", {}, el("strong", {}, name), el("small", {}, describe(editor, timeline, span))),
        ),
      ),
    );

  byId("conflicts-summary").textContent =
    `${sides[1].name} saved different labels or events in ${count(conflicts.length, "place")} that you also edited. ` +
    "Everything else merges by itself.";
  fill(byId("conflict-list"), ...conflicts.map(question));
  byId("tabbed").hidden = true;
  form.hidden = false;
  form.focus();

  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      form.hidden = true;
      byId("tabbed").hidden = false;
      resolve([...new FormData(form).values()].map((side) => sides[Number(side)].timeline));
    };
  });
}

/** @param {Editor} editor @param {Timeline} timeline @param {Place} place */
function describe(editor, timeline, place) {
  const type = editor.eventTypes.byId.get(place.layer);
  const segments = overlapping(editor.layer(place.layer, timeline).segments, place);
  const names = segments
    .slice(0, MOST_NAMES)
    .map((segment) => (type ? `${type.name} ${timeRange(segment)}` : pathText(editor.taxonomy.path(segment.label))));
  return (
    (names.join(", then ") || (type ? absenceOf(type) : "Unlabelled")) + (segments.length > MOST_NAMES ? ", …" : "")
  );
}
