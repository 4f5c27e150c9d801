/** The list of the active lane's spans, which follows the playhead. */

import { contains, covers, indexFrom, lengthOf, spanAt } from "../model/spans.js";
import { byId, el, renderOn, setText } from "../ui/dom.js";
import { clockTime, count, duration, percent } from "../ui/format.js";
import { VirtualList } from "../ui/virtual-list.js";
import { contentView } from "./labels.js";

const ROW_HEIGHT = 42;

/** @param {import("../editor.js").Editor} editor */
export function mountSegments(editor) {
  const { detected, player, selection, sight, taxonomy } = editor;
  const box = byId("segments");
  const list = new VirtualList(box, ROW_HEIGHT, row, (span) =>
    JSON.stringify([span, selection.layer, selection.level, span.start === current?.start, isChecked(span)]),
  );
  /** @type {Labelled | undefined} */
  let current;
  /** @type {Span[]} */
  let checked = [];

  /** @param {Span} span */
  const isChecked = (span) => covers(checked, span);

  /** @param {Labelled & { confidence?: number | null }} span */
  function row(span) {
    const state = isChecked(span)
      ? el("span", { className: "figure checked", role: "img", ariaLabel: "checked" }, "✓")
      : el("small", { className: "figure" }, typeof span.confidence === "number" && percent(span.confidence));
    return el(
      "div",
      {
        id: `segment-${span.start}`,
        role: "option",
        className: "row",
        ariaSelected: String(span.start === current?.start),
        onclick: () => editor.visit(span),
      },
      contentView(editor, selection.layer, span.label, selection.level),
      el("span", { className: "when" }, clockTime(span.start), el("small", {}, duration(lengthOf(span)))),
      state,
    );
  }

  const render = renderOn([sight.changed, detected, selection.changed], () => {
    const { lane, type } = selection;
    checked = editor.checkedIn(selection.layer);
    const index = indexFrom(lane, player.time);
    current = type ? editor.eventAt(type, player.time) : spanAt(lane, player.time);
    setText(
      byId("segments-summary"),
      type
        ? `${type.name} lane · ${count(lane.length, "event")}`
        : lane.length
          ? `${taxonomy.levels[selection.level]} lane · ${count(lane.length, "segment")}`
          : "Nothing is labelled yet. Press B, or drag across a lane.",
    );
    box.hidden = lane.length === 0;
    box.setAttribute("aria-activedescendant", current ? `segment-${current.start}` : "");
    list.show(lane);
    list.reveal(Math.min(index, lane.length - 1));
  });
  // While a range is marked the selection stands still, but the list should not.
  player.changed.listen(() => selection.range && !(current && contains(current, player.time)) && render());
}
