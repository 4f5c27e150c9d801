/** Every revision of every timeline of the case, by sitting, to compare or restore. */

import { button, byId, el } from "../ui/dom.js";
import { count, dateTime, sourceOf } from "../ui/format.js";
import { attempt, flash } from "../ui/notices.js";
import { VirtualList } from "../ui/virtual-list.js";
import { mountCompare } from "./compare.js";

const ROW_HEIGHT = 76;
const PAGE = 50;
const KINDS = { imported: "Import", prelabel: "Pre-label", edited: "Edit", reading: "Blind reading" };

/**
 * @param {import("../editor.js").Editor} editor @param {import("../sync/autosave.js").Autosave} autosave
 * @param {import("../model/signal.js").Observable<string>} tab @param {() => Promise<void>} refresh
 * @param {import("../marking.js").Marking} marking @param {import("./settling.js").Settling} settling
 * @returns {(a: number | null, b: number) => Promise<void>} compares two revisions, where null is the working copy
 */
export function mountHistory(editor, autosave, tab, refresh, marking, settling) {
  const list = new VirtualList(byId("revisions"), ROW_HEIGHT, row);
  const openComparison = mountCompare(editor, marking, settling);
  /** With `sitting`, its saves are listed in place of the sittings. @type {{ offset: number, sitting?: number }} */
  let view = { offset: 0 };
  /** @type {RevisionSummary[]} */
  let revisions = [];

  /** @param {typeof view} wanted @returns {Promise<{ count: number, results: Sitting[] }>} */
  const fetchPage = ({ offset, sitting }) =>
    editor.request("GET", `history/?limit=${PAGE}&offset=${offset}${sitting ? `&sitting=${sitting}` : ""}`);

  async function load(wanted = view) {
    const isTurn = wanted !== view;
    const { count: total, results } = await fetchPage((view = wanted));
    if (view !== wanted) return;
    const end = view.offset + results.length;
    revisions = results.map(({ revision }) => revision);
    byId("no-revisions").hidden = total > 0;
    byId("history-pages").hidden = !view.sitting && total <= PAGE;
    byId("all-sittings").hidden = !view.sitting;
    byId("history-range").textContent = `${view.offset + 1}–${end} of ${total.toLocaleString("en")}`;
    byId("newer", HTMLButtonElement).disabled = view.offset === 0;
    byId("older", HTMLButtonElement).disabled = end >= total;
    list.show(results);
    if (isTurn) list.reveal(0);
  }

  /** @param {number | null} a @param {number} b */
  const compare = (a, b) => openComparison(revisions, a, b);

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
    view = { offset: 0 };
    await autosave.save(`Restored revision ${number}`);
  }

  /** @param {Sitting} sitting */
  function row({ revision, saves, first, base, started_at }) {
    const { id, number, note } = revision;
    const isCurrent = id === autosave.revision?.id;
    /** @param {string} text @param {string} title @param {() => Promise<void>} action */
    const act = (text, title, action) => button(text, () => attempt(action), { className: "link", title });
    const what = note || KINDS[revision.timeline.kind];
    const title = saves > 1 ? `From ${dateTime(started_at)} to ${dateTime(revision.created_at)}` : note;
    return el(
      "div",
      { role: "listitem", className: "row revision" },
      el(
        "div",
        {},
        el("strong", {}, `${number} · ${sourceOf(revision)}`),
        isCurrent && el("span", { className: "badge" }, "Current"),
      ),
      el("small", { title }, `${dateTime(revision.created_at)} · ${what}`),
      el(
        "div",
        { className: "actions" },
        base !== null && act("Changes", "What this changed", () => compare(base, id)),
        !isCurrent && act("Compare", "Compare it with the working copy", () => compare(null, id)),
        !isCurrent &&
          editor.review.value.can.edit &&
          act("Restore", "Make it the working copy", () => restore(revision)),
        saves > 1 && act(count(saves, "save"), "List them one by one", () => load({ offset: 0, sitting: first })),
      ),
    );
  }

  /** @param {string} id @param {() => typeof view} wanted */
  const turnsTo = (id, wanted) => byId(id).addEventListener("click", () => attempt(() => load(wanted())));
  turnsTo("newer", () => ({ ...view, offset: Math.max(0, view.offset - PAGE) }));
  turnsTo("older", () => ({ ...view, offset: view.offset + PAGE }));
  turnsTo("all-sittings", () => ({ offset: 0 }));
  for (const signal of [tab, autosave.rebased]) signal.listen(() => tab.value === "history" && attempt(load));

  return async (a, b) => {
    // The server refuses a revision of another case here.
    await Promise.all([load(), fetchPage({ offset: 0, sitting: b })]);
    tab.value = "history";
    await compare(a, b);
  };
}
