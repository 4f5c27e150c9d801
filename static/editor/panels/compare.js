/** Two timelines side by side: how well they agree, where they do not, and a way to take either. */

import { api } from "../../web/api.js";
import { agreement, disagreements, pair, segmentAgreement } from "../model/diff.js";
import { confirm, take } from "../model/edits.js";
import { LABELS, inLayer, placesIn } from "../model/layers.js";
import { SECOND, lengthOf } from "../model/spans.js";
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
 * @param {import("./settling.js").Settling} settling takes over while the two sides are the readings to be settled
 * @returns {(revisions: RevisionSummary[], a: number | null, b: number) => Promise<void>} opens it on two revisions,
 *   where null is the working copy
 */
export function mountCompare(editor, marking, settling) {
  const { copy, selection, taxonomy } = editor;
  const selects = ["compare-a", "compare-b"].map((id) => byId(id, HTMLSelectElement));
  const longestFirst = byId("longest-first", HTMLInputElement);
  const list = new VirtualList(byId("differences"), ROW_HEIGHT, row);
  /** @type {Side[]} empty while it is closed */
  let sides = [];
  let { level } = selection;

  const chosen = () => selects.map((select) => select.value).join();
  const timelineOf = (/** @type {Side} */ side) => side.stored ?? copy.timeline;

  const render = renderOn([copy.changed, editor.detected, editor.review], () => {
    byId("compare").hidden = !sides.length;
    byId("history").hidden = sides.length > 0;
    const isSettling = sides.length > 0 && settling.isDue && chosen() === settling.revisions.join();
    if (settling.isShown.value !== isSettling) settling.isShown.value = isSettling;
    byId("settle-all").hidden = !isSettling;
    if (!sides.length) {
      editor.comparison.value = null;
      return;
    }
    const [a, b] = sides.map(timelineOf);
    const pairings = pair(a.segments, b.segments);
    const disputed = isSettling
      ? settling.remaining
      : placesIn([a, b], (_, key) =>
          key === LABELS
            ? disagreements(pairings, (label) => taxonomy.key(label, level))
            : disagreements(pair(editor.layer(key, a).segments, editor.layer(key, b).segments)),
        );
    const inLabels = inLayer(disputed, LABELS).length;
    editor.comparison.value = {
      rows: sides.map((side) => ({ name: side.name, timeline: timelineOf(side) })),
      disputed,
    };
    const lanes = [a, b].map(({ segments }) => taxonomy.lanes(segments));
    fill(byId("agreement"), ...taxonomy.levels.map((_, at) => figures(pairings, lanes[0][at], lanes[1][at], at)));
    byId("differences-summary").textContent = isSettling
      ? `${count(disputed.length, "difference")} to settle`
      : `${taxonomy.levels[level]}: ${count(inLabels, "difference")}` +
        (disputed.length > inLabels ? ` · Events: ${disputed.length - inLabels}` : "");
    list.show(longestFirst.checked ? disputed.toSorted((a, b) => lengthOf(b) - lengthOf(a)) : disputed);
  });

  /** @param {Pairing[]} pairings @param {Labelled[]} a @param {Labelled[]} b @param {number} at the level of those lanes */
  function figures(pairings, a, b, at) {
    const keyOf = (/** @type {number} */ label) => taxonomy.key(label, at);
    const { share, kappa } = agreement(pairings, keyOf);
    const { f1, offset } = segmentAgreement(a, b, keyOf);
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, taxonomy.levels[at]),
      el("td", {}, share === null ? "–" : percent(share, 1)),
      el("td", {}, kappa === null ? "–" : kappa.toFixed(2)),
      el("td", {}, f1 === null ? "–" : f1.toFixed(2)),
      el("td", {}, offset === null ? "–" : `${(offset / SECOND).toFixed(1)} s`),
    );
  }

  /** @param {Pairing & Place} difference */
  function row(difference) {
    const span = { start: difference.start, end: difference.end };
    const { layer: key } = difference;
    const isSettling = settling.isShown.value;
    const opinions = [difference.a, difference.b].map((label, index) => {
      const side = sides[index];
      const verb = `${side.stored ? "Take" : "Keep"} ${"AB"[index]}`;
      const use = () => {
        if (isSettling) return settling.decide([difference], index ? 1 : 0);
        const source = side.stored && editor.layer(key, side.stored).segments;
        marking.edit(verb, key, (layer) => (source ? take(layer, source, span) : confirm(layer, span)));
        editor.visit(difference);
      };
      const content = contentView(editor, key, label, isSettling ? taxonomy.finest : level);
      return el("div", { className: "opinion" }, content, editor.review.value.can.edit && button(verb, use));
    });
    return el(
      "div",
      { role: "listitem", className: "row difference" },
      el(
        "div",
        {},
        button(timeRange(span), () => editor.visit(difference), { className: "link" }),
        el("small", {}, duration(lengthOf(span))),
        isSettling &&
          settling.verdictsOn(difference).includes("halfway") &&
          button("Halfway", () => settling.decide([difference], "halfway"), { className: "link" }),
      ),
      ...opinions,
    );
  }

  async function load() {
    const asked = chosen();
    await settling.load();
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

  return async (listed, ...ids) => {
    const missing = ids.filter((id) => id !== null && !listed.some((revision) => revision.id === id));
    /** @type {RevisionSummary[]} */
    const revisions = [...listed, ...(await Promise.all(missing.map((id) => api("GET", `/api/revisions/${id}/`))))];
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
