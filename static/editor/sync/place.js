/** Keeps the person's place in the case across a reload, or a visit to another page and back. */

import { SECOND, lengthOf } from "../model/spans.js";
import { withStorage } from "./drafts.js";

/**
 * @param {import("../editor.js").Editor} editor @param {import("./autosave.js").Autosave} autosave
 * @param {import("../model/signal.js").Observable<string>} tab
 */
export function keepPlace(editor, autosave, tab) {
  const { player, selection, sight, taxonomy, viewport, workspace } = editor;
  const key = `scopeline:place:${workspace.me.id}:${workspace.case.id}`;
  const describe = () => ({
    time: player.time,
    view: { start: viewport.start, end: viewport.end },
    level: selection.level,
    layer: selection.layer,
    tab: tab.value,
    accepted: sight.accepted,
    acceptedOf: `${autosave.revision?.id} ${workspace.review.replacements}`,
  });
  for (const type of ["pagehide", "visibilitychange"])
    addEventListener(type, () => withStorage(undefined, () => sessionStorage.setItem(key, JSON.stringify(describe()))));

  /** @type {ReturnType<describe> | null} */
  const kept = withStorage(null, () => JSON.parse(sessionStorage.getItem(key) ?? "null"));
  if (!kept) return;
  if (kept.acceptedOf === describe().acceptedOf) for (const span of kept.accepted) sight.accept(span);
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  // A link leads to its own moment. The editor's Reload button uses one to the moment that it was at.
  const isLinkBack = new URLSearchParams(location.search).get("t") === String(kept.time / SECOND);
  if (arrival?.type === "navigate" && !isLinkBack) return;
  selection.setLevel(Math.min(kept.level, taxonomy.finest));
  selection.setLayer(kept.layer);
  player.seek(kept.time);
  viewport.show(kept.view.start, lengthOf(kept.view));
  tab.value = kept.tab;
}
