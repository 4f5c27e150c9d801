/** Every revision of every timeline of the case, to compare or restore. */

import { button, byId, el } from "../ui/dom.js";
import { dateTime, sourceOf } from "../ui/format.js";
import { attempt, flash } from "../ui/notices.js";
import { VirtualList } from "../ui/virtual-list.js";
import { mountCompare } from "./compare.js";

const ROW_HEIGHT = 76;
const KINDS = { imported: "Import", prelabel: "Pre-label", edited: "Edit" };

/**
 * @param {import("../editor.js").Editor} editor @param {import("../sync/autosave.js").Autosave} autosave
 * @param {import("../model/signal.js").Observable<string>} tab @param {() => Promise<void>} refresh
 * @param {import("../marking.js").Marking} marking
 * @returns {(revision: number) => Promise<void>} compares the working copy with a revision
 */
export function mountHistory(editor, autosave, tab, refresh, marking) {
  const list = new VirtualList(byId("revisions"), ROW_HEIGHT, row);
  const compare = mountCompare(editor, marking);
  /** @type {RevisionSummary[]} */
  let revisions = [];

  async function load() {
    revisions = await editor.request("GET", "revisions/");
    byId("no-revisions").hidden = revisions.length > 0;
    list.show(revisions);
  }

  /** @param {RevisionSummary} revision */
  async function restore({ id, number }) {
    const { copy } = editor;
    const seen = copy.timeline;
    // Saved first, so that the work being replaced is itself in the history.
    await autosave.savedRevision();
    const [restored] = await Promise.all([editor.fetchTimeline(id), refresh()]);
    if (copy.timeline !== seen)
      throw new Error("The timeline has changed since you looked at it, so nothing was restored. Check it first.");
    if (!copy.apply(`Restore revision ${number}`, restored)) return;
    flash(`Restored revision ${number}. Undo takes it back.`);
    await autosave.save(`Restored revision ${number}`);
  }

  /** @param {RevisionSummary} revision */
  function row(revision) {
    const { id, number, parent, note } = revision;
    const isCurrent = id === autosave.revision?.id;
    /** @param {string} text @param {string} title @param {() => Promise<void>} action */
    const act = (text, title, action) => button(text, () => attempt(action), { className: "link", title });
    return el(
      "div",
      { role: "listitem", className: "row revision" },
      el(
        "div",
        {},
        el("strong", {}, `${number} · ${sourceOf(revision)}`),
        isCurrent && el("span", { className: "badge" }, "Current"),
      ),
      el("small", { title: note }, `${dateTime(revision.created_at)} · ${note || KINDS[revision.timeline.kind]}`),
      el(
        "div",
        { className: "actions" },
        parent !== null && act("Changes", "What this revision changed", () => compare(revisions, parent, id)),
        !isCurrent && act("Compare", "Compare it with the working copy", () => compare(revisions, null, id)),
        !isCurrent && act("Restore", "Make it the working copy", () => restore(revision)),
      ),
    );
  }

  for (const signal of [tab, autosave.rebased]) signal.listen(() => tab.value === "history" && attempt(load));

  return async (id) => {
    await load();
    if (!revisions.some((revision) => revision.id === id)) throw new Error("This case has no such revision.");
    tab.value = "history";
    await compare(revisions, null, id);
  };
}
