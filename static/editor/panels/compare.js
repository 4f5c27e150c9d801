/** Two timelines side by side: how well they agree, where they do not, and a way to take either. */

import { agreement, disagreements, pair } from "../model/diff.js";
import { confirm, take } from "../model/edits.js";
import { LABELS, inLayer, placesIn } from "../model/layers.js";
import { lengthOf } from "../model/spans.js";
import { button, byId, el, fill, renderOn } from "../ui/dom.js";
import { count, duration, percent, sourceOf, timeRange } from "../ui/format.js";
import { attempt } from "../ui/notices.js";
import { VirtualList } from "../ui/virtual-list.js";
import { contentView } from "./labels.js";

/** @import { Pairing } from "../model/diff.js" */
/** @typedef {{ name: string, stored: Timeline | null }} Side a revision, or with nothing stored, the working copy */

const ROW_HEIGHT = 100;

/**
 * @param {import("../editor.js").Editor} editor @param {import("../marking.js").Marking} marking
 * @returns {(revisions: RevisionSummary[], a: number | null, b: number) => Promise<void>} opens it on two revisions,
 *   where null is the working copy
 */
export function mountCompare(editor, marking) {
  const { copy, selection, taxonomy } = editor;
  const selects = ["compare-a", "compare-b"].map((id) => byId(id, HTMLSelectElement));
  const longestFirst = byId("longest-first", HTMLInputElement);
  const list = new VirtualList(byId("differences"), ROW_HEIGHT, row);
  /** @type {Side[]} empty while it is closed */
  let sides = [];
  let { level } = selection;

  const timelineOf = (/** @type {Side} */ side) => side.stored ?? copy.timeline;

  const render = renderOn([copy.changed, editor.detected], () => {
    byId("compare").hidden = !sides.length;
    byId("history").hidden = sides.length > 0;
    if (!sides.length) {
      editor.comparison.value = null;
      return;
    }
    const [a, b] = sides.map(timelineOf);
    const pairings = pair(a.segments, b.segments);
    const disputed = placesIn([a, b], (_, key) =>
      key === LABELS
        ? disagreements(pairings, (label) => taxonomy.key(label, level))
        : disagreements(pair(editor.layer(key, a).segments, editor.layer(key, b).segments)),
    );
    const inLabels = inLayer(disputed, LABELS).length;
    editor.comparison.value = {
      rows: sides.map((side) => ({ name: side.name, timeline: timelineOf(side) })),
      disputed,
    };
    fill(byId("agreement"), ...taxonomy.levels.map((_, each) => figures(pairings, each)));
    byId("differences-summary").textContent =
      `${taxonomy.levels[level]}: ${count(inLabels, "difference")}` +
      (disputed.length > inLabels ? ` · Events: ${disputed.length - inLabels}` : "");
    list.show(longestFirst.checked ? disputed.toSorted((a, b) => lengthOf(b) - lengthOf(a)) : disputed);
  });

  /** @param {Pairing[]} pairings @param {number} at a level */
  function figures(pairings, at) {
    const { share, kappa } = agreement(pairings, (label) => taxonomy.key(label, at));
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, taxonomy.levels[at]),
      el("td", {}, share === null ? "–" : percent(share, 1)),
      el("td", {}, kappa === null ? "–" : kappa.toFixed(2)),
    );
  }

  /** @param {Pairing & Place} difference */
  function row(difference) {
    const span = { start: difference.start, end: difference.end };
    const { layer: key } = difference;
    const opinions = [difference.a, difference.b].map((label, index) => {
      const side = sides[index];
      const verb = `${side.stored ? "Take" : "Keep"} ${"AB"[index]}`;
      const use = () => {
        const source = side.stored && editor.layer(key, side.stored).segments;
        marking.edit(verb, key, (layer) => (source ? take(layer, source, span) : confirm(layer, span)));
        editor.visit(difference);
      };
      return el("div", { className: "opinion" }, contentView(editor, key, label, level), button(verb, use));
    });
    return el(
      "div",
      { role: "listitem", className: "row difference" },
      el(
        "div",
        {},
        button(timeRange(span), () => editor.visit(difference), { className: "link" }),
        el("small", {}, duration(lengthOf(span))),
      ),
      ...opinions,
    );
  }

  async function load() {
    const chosen = () => selects.map((select) => select.value).join();
    const asked = chosen();
    const loaded = await Promise.all(
      selects.map(async (select, index) => ({
        name: `${"AB"[index]}: ${select.selectedOptions[0].text}`,
        stored: select.value ? await editor.fetchTimeline(Number(select.value)) : null,
      })),
    );
    if (chosen() !== asked) return;
    sides = loaded;
    render();
  }

  for (const select of selects) select.addEventListener("change", () => attempt(load));
  longestFirst.addEventListener("change", render);
  selection.changed.listen(() => {
    if (selection.level !== level) render();
    level = selection.level;
  });
  byId("compare-close").addEventListener("click", () => {
    sides = [];
    render();
  });

  return (revisions, ...ids) => {
    selects.forEach((select, index) => {
      const options = revisions.map(
        (revision) => new Option(`${revision.number} · ${sourceOf(revision)}`, String(revision.id)),
      );
      fill(select, new Option("Working copy", ""), ...options);
      select.value = String(ids[index] ?? "");
    });
    return load();
  };
}
