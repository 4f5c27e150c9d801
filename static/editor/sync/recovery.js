/** Brings back edits that a tab left in the browser's storage without saving them. */

import { mergeLayers, placesEdited, placesInConflict } from "../model/layers.js";
import { combine } from "../panels/conflicts.js";
import { askAboutDraft } from "../panels/old-draft.js";
import { flash, notify } from "../ui/notices.js";
import { fingerprint } from "./drafts.js";

/** @import { Editor } from "../editor.js" */
/** @import { Draft, Drafts } from "./drafts.js" */
/** @typedef {{ base: Timeline, mine: Timeline }} Edits a draft, and the timeline that it began as */

/**
 * @param {Editor} editor @param {Drafts} drafts
 * @param {() => boolean} keepDraft stores the working copy under this tab's key
 */
export async function recover(editor, drafts, keepDraft) {
  try {
    for (const draft of drafts.leftBehind()) {
      if (draft.replacements === editor.workspace.review.replacements)
        editor.player.watched.include((draft.watched ?? []).map((span) => editor.clock.place(span)));
      const edits = await editsIn(editor, draft);
      const verdict =
        edits && editor.isUnderReview
          ? await askAboutDraft(editor, drafts.dateOf(draft.key), placesEdited(edits.base, edits.mine))
          : "apply";
      if (verdict === "later") continue;
      if (edits && verdict === "apply") await apply(editor, edits);
      if (keepDraft()) drafts.discard(draft.key);
    }
  } catch (error) {
    const cause = error instanceof Error ? error.message : "";
    notify("recovery", `This browser holds unsaved edits that could not be opened. ${cause} Reload to try again.`, {
      tone: "error",
    });
  }
}

/** @param {Editor} editor @param {Draft} draft @returns {Promise<Edits | null>} null if the case has them all already */
async function editsIn(editor, draft) {
  const { copy, eventTypes } = editor;
  const isShown = (/** @type {Timeline} */ timeline) =>
    fingerprint(eventTypes.toWire(timeline)) === fingerprint(eventTypes.toWire(copy.timeline));
  const mine = eventTypes.fromWire(withTodaysLabels(editor, draft.timeline));
  if (isShown(mine)) return null;
  const hasMovedOn = copy.wasEdited || holdsOtherWork(editor.workspace, draft);
  const base = hasMovedOn ? await editor.fetchTimeline(draft.base) : copy.timeline;
  const isIncluded =
    !placesInConflict(base, mine, copy.timeline).length && isShown(mergeLayers(base, mine, copy.timeline, []));
  return isIncluded ? null : { base, mine };
}

/** @param {Editor} editor @param {Edits} edits */
async function apply(editor, { base, mine }) {
  const { copy, workspace } = editor;
  await editor.untilAtRest();
  const merged = await combine(editor, base, mine, copy.timeline, copy.wasEdited ? null : workspace.revision);
  copy.apply("Recover unsaved edits", merged);
  flash("Recovered your unsaved edits.", "success");
}

/** @param {Workspace} workspace @param {Draft} draft */
function holdsOtherWork({ revision, review }, draft) {
  // A pre-label gives way to an edit of the labels, but a draft that holds only events is merged with it.
  const hasLabels = draft.timeline.segments.length + draft.timeline.touched.length > 0;
  if (!revision || (review.status === "prelabelled" && hasLabels)) return false;
  return revision.id !== draft.base && !draft.unanswered.includes(fingerprint(revision));
}

/**
 * Labels may have been merged or removed since the draft was written.
 * @param {Editor} editor @param {WireTimeline} wire
 */
function withTodaysLabels({ taxonomy, workspace }, wire) {
  const segments = wire.segments.map((piece) => ({
    ...piece,
    label: workspace.merged_labels[piece.label] ?? piece.label,
  }));
  return { ...wire, segments: segments.filter((piece) => taxonomy.has(piece.label)) };
}
