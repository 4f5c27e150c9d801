/** The short list of loose ends that comes before Submit and Approve. */

import { LABELS } from "../model/layers.js";
import { blipsIn, earlyPhases, gapsIn, missingPhases } from "../model/loose-ends.js";
import { nextAfter, totalLength } from "../model/spans.js";
import { byId, el, fill, setText } from "../ui/dom.js";
import { clockTime, count, duration } from "../ui/format.js";

/** @import { Editor } from "../editor.js" */
/** @typedef {{ text: string, places: Span[], level?: number }} LooseEnd */

/**
 * @param {Editor} editor @param {Span[]} doubtful @param {string} verb what the person is about to do
 * @returns {Promise<boolean>} whether to go ahead, which it is at once if there is nothing to list
 */
export async function passChecklist(editor, doubtful, verb) {
  const ends = looseEnds(editor, doubtful, await editor.usualOrder);
  if (!ends.length) return true;
  const dialog = byId("checklist", HTMLDialogElement);
  const rows = ends.map((end, index) => row(editor, end, index + 1));
  setText(byId("checklist-title"), `Before you ${verb.toLowerCase()}`);
  setText(byId("checklist-confirm"), `${verb} anyway`);
  fill(byId("loose-ends"), ...rows);
  dialog.onkeydown = (event) => {
    const chosen = dialog.open && rows[Number(event.key) - 1];
    if (!chosen) return;
    // Or the editor would take the digit for a label, once the dialog has closed.
    event.preventDefault();
    chosen.click();
  };
  dialog.returnValue = "";
  editor.player.pause();
  dialog.showModal();
  await editor.whileChoosing(
    () => new Promise((resolve) => dialog.addEventListener("close", () => resolve(), { once: true })),
  );
  return dialog.returnValue === "confirm";
}

/** @param {Editor} editor @param {Span[]} doubtful @param {import("../model/likely.js").UsualOrder} usualOrder @returns {LooseEnd[]} */
function looseEnds({ clock, copy, lanes, sight, taxonomy }, doubtful, usualOrder) {
  const phases = lanes[0].map((span) => ({ ...span, name: taxonomy.name(span.label, 0) }));
  const missing = missingPhases(phases, usualOrder.phases);
  const early = earlyPhases(phases, usualOrder.orders);
  /** @param {Span[]} places @param {string} state */
  const time = (places, state) => ({
    text: `${duration(totalLength(places))} ${state}, in ${count(places.length, "place")}`,
    places,
  });
  return [
    time(sight.unchecked, "that nobody has checked"),
    time(doubtful, "of which the model is unsure"),
    time(gapsIn(copy.timeline.segments, clock.duration), "without a label"),
    ...[...new Set([0, taxonomy.finest])].map((level) => {
      const places = blipsIn(lanes[level]);
      return {
        text: `${count(places.length, "very short segment")} in the ${taxonomy.levels[level]} lane`,
        places,
        level,
      };
    }),
    { text: `Usual, but missing: ${missing.map(({ name }) => name).join(", ")}`, places: missing, level: 0 },
    {
      text: `Out of order: ${early.map(({ name, before }) => `${name} before ${before}`).join("; ")}`,
      places: early,
      level: 0,
    },
  ].filter(({ places }) => places.length);
}

/**
 * It leads to the first place after the playhead, so that coming back to the list goes through them all.
 * @param {Editor} editor @param {LooseEnd} end @param {number} digit
 */
function row(editor, { text, places, level = editor.selection.level }, digit) {
  const place = nextAfter(places, editor.player.time, 1) ?? places[0];
  function onclick() {
    editor.selection.setLevel(level);
    editor.visit({ ...place, layer: LABELS });
  }
  return el(
    "button",
    { className: "choice", onclick },
    el("kbd", {}, String(digit)),
    el("span", {}, text),
    el("small", { className: "figure" }, clockTime(place.start)),
  );
}
