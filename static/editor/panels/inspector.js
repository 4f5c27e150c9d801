/** What is selected, and the labels that one key would give it. */

import { playable } from "../model/events.js";
import { SECOND, clip, lengthOf, spanAt, totalLength } from "../model/spans.js";
import { byId, el, fill, renderOn, setBusy, setText, update } from "../ui/dom.js";
import { duration, percent, timeRange } from "../ui/format.js";
import { attempt } from "../ui/notices.js";
import { patch } from "../ui/patch.js";
import { choiceView, contentView } from "./labels.js";

/** @import { Editor } from "../editor.js" */
/** @import { Labelling } from "../labelling.js" */

/** The selection must rest this long before the model is asked about it, which spares the server during scrubbing. */
const SETTLE_MS = 120;

/** @param {Editor} editor @param {Labelling} labelling @param {import("../sync/guidance.js").Guidance} guidance */
export function mountInspector(editor, labelling, guidance) {
  const { clock, copy, player, selection, taxonomy } = editor;
  let shownLabel = byId("target-label").appendChild(el("span"));

  renderOn([selection.changed, editor.sight.changed, editor.refreshed, editor.begun], () => {
    const { target, type } = selection;
    const { segments } = editor.layer(selection.layer, copy.timeline);
    const touched = editor.checkedIn(selection.layer);
    const lane = type ? "Event" : taxonomy.levels[selection.level];
    const heading = target.kind === "range" ? "Range" : lane;
    const isMixed = target.kind === "range" && target.label === null && clip(segments, target).length > 0;
    setText(byId("target-kind"), heading);
    setText(byId("target-time"), timeRange(target));
    setText(byId("target-state"), `${duration(lengthOf(target))} · ${provenance({ segments, touched }, target, type)}`);
    const label = isMixed
      ? el("span", { className: "label" }, type ? `${type.name} in places` : "Several labels")
      : contentView(editor, target.layer, target.label, target.level);
    shownLabel = patch(shownLabel, label);
    const shared = playable(target, clock.duration);
    // Without a title, a clip is named after its main label.
    const title = type && target.label !== null ? `&title=${encodeURIComponent(type.name)}` : "";
    for (const link of byId("target-links").querySelectorAll("a"))
      update(link, { search: `?start=${shared.start / SECOND}&end=${shared.end / SECOND}${title}` });
    // Rounded down, so that 100% means all of it.
    setText(byId("checked-share"), `${Math.floor((100 * totalLength(touched)) / clock.duration)}% checked`);
    setText(byId("shortlist-title"), guidance.isAvailable ? "The model's guesses" : "Likely labels");
    setText(
      byId("label-verb"),
      !type
        ? "Label"
        : type.kind === "point" || selection.range
          ? "Mark"
          : editor.begun.value.has(type)
            ? "End"
            : "Begin",
    );
    for (const id of ["shortlist-title", "shortlist"]) update(byId(id), { hidden: type !== null });
    update(byId("event-help"), { hidden: !type });
    update(byId("guide"), { hidden: type !== null || editor.review.value.status === "approved" });
    update(byId("target-label"), { ariaLive: player.playing ? "off" : "polite" });
  });
  mountShortlist(editor, labelling);
}

/** @param {Layer} layer @param {Target} target @param {EventType | null} type */
function provenance({ segments, touched }, target, type) {
  const checked = totalLength(clip(touched, target));
  const segment = spanAt(segments, target.start);
  if (checked === lengthOf(target)) return "checked";
  if (checked) return "partly checked";
  if (!type && !clip(segments, target).length) return "no label";
  if (segment && segment.confidence !== null && segment.end >= target.end)
    return type?.out_of_body ? "found by the detector" : `model ${percent(segment.confidence)} sure`;
  return "not checked";
}

/** @param {Editor} editor @param {Labelling} labelling */
function mountShortlist(editor, labelling) {
  const { selection, taxonomy } = editor;
  const list = byId("shortlist");
  let timer = 0;

  /**
   * For a moment after the selection moves, the list is still the last one's.
   * @param {Choice} choice @param {number} level
   */
  function take(choice, level) {
    if (editor.isEditable && !selection.type && level === selection.target.level)
      attempt(() => labelling.label(selection.target, choice));
  }

  async function load() {
    const { target } = selection;
    const choices = selection.type ? [] : await labelling.shortlist(target);
    if (target !== selection.target) return;
    const focused = [...list.children].findIndex((child) => child === document.activeElement);
    const buttons = choices.map((choice, index) =>
      el(
        "button",
        { className: "choice", onclick: () => take(choice, target.level) },
        ...choiceView(taxonomy, choice, target.level, index + 1),
      ),
    );
    fill(list, ...buttons);
    buttons[focused]?.focus();
    setBusy(list, false);
  }

  function schedule() {
    setBusy(list, true);
    clearTimeout(timer);
    timer = setTimeout(load, SETTLE_MS);
  }

  selection.changed.listen(schedule);
  editor.refreshed.listen(schedule);
  schedule();
}
