/** Review by watching: playback paces itself, and what plays without objection is checked. */

import { LABELS } from "./model/layers.js";
import { DOUBTFUL, Trail, paceAt } from "./model/pace.js";
import { Observable } from "./model/signal.js";
import { nextAfter, subtract, totalLength } from "./model/spans.js";
import { labelView } from "./panels/labels.js";
import { byId, el, fill, renderOn } from "./ui/dom.js";
import { duration } from "./ui/format.js";
import { flash } from "./ui/notices.js";

/** Each record makes a revision, so watching is not recorded as it happens. */
const RECORD_AFTER_MS = 30_000;

export class Playthrough {
  isOn = new Observable(false);
  #editor;
  #guidance;
  #trail = new Trail();

  /** @param {import("./editor.js").Editor} editor @param {import("./sync/guidance.js").Guidance} guidance */
  constructor(editor, guidance) {
    this.#editor = editor;
    this.#guidance = guidance;
    const { player, sight } = editor;
    player.played.listen(() => this.isOn.value && !player.loop && this.#follow(player.played.value));
    setInterval(() => sight.record(), RECORD_AFTER_MS);
    // In the capture phase, so that it comes before autosave looks for unsaved work.
    for (const type of ["visibilitychange", "beforeunload"]) addEventListener(type, () => sight.record(), true);
    this.#mountCaption();
  }

  toggle() {
    const { clock, copy, player, selection, sight } = this.#editor;
    if (this.isOn.value) return this.stop();
    if (!copy.timeline.segments.length) return flash("There are no labels to review yet.");
    if (!clock.parts.some((part) => part.video_url)) return flash("This case has no video to watch.");
    this.isOn.value = true;
    this.#trail = new Trail();
    selection.clear();
    selection.setLayer(LABELS);
    player.setLoop(null);
    player.setPace((time) =>
      paceAt(time, copy.timeline.segments, sight.checked, (at) => this.#editor.confidenceAt(at)),
    );
    player.play();
  }

  stop() {
    const { player, sight } = this.#editor;
    this.isOn.value = false;
    player.pause();
    player.setPace(null);
    sight.record();
  }

  /** Goes on from a stretch that the person has confirmed. @param {Span} confirmed */
  moveOn(confirmed) {
    const { sight } = this.#editor;
    if (this.isOn.value) sight.accept(this.#trail.span);
    this.#visit(nextAfter(sight.unchecked, confirmed.end - 1, 1), "Every label is checked.");
  }

  /** @param {-1 | 1} direction */
  visitUnchecked(direction) {
    const { player, sight } = this.#editor;
    this.#visit(nextAfter(sight.unchecked, player.time, direction), "Every label is checked.");
  }

  /** @param {-1 | 1} direction */
  visitDoubtful(direction) {
    this.#visit(
      nextAfter(this.doubtful, this.#editor.player.time, direction),
      "No doubtful stretch is left unchecked.",
    );
  }

  /** The places that the finish line counts or, until it has been heard from, the segments that are least sure. */
  get doubtful() {
    const { copy, sight } = this.#editor;
    const unsure = copy.timeline.segments.filter(({ confidence }) => (confidence ?? 1) < DOUBTFUL);
    return subtract(this.#guidance.finish.value?.places ?? unsure, sight.checked);
  }

  /** @param {Span | undefined} span @param {string} otherwise */
  #visit(span, otherwise) {
    if (span) this.#editor.visit({ ...span, layer: LABELS });
    else flash(otherwise, "success");
  }

  /** @param {Span} step */
  #follow(step) {
    const { clock, player, sight } = this.#editor;
    const passed = this.#trail.follow(step, player.speed);
    if (passed) sight.accept(passed);
    if (step.end < clock.duration) return;
    sight.accept(this.#trail.span);
    // After the player's own step, which is still under way.
    queueMicrotask(() => {
      this.stop();
      const left = totalLength(sight.unchecked);
      flash(left ? `That was the end. ${duration(left)} is still unchecked: press V.` : "Every label is checked.");
    });
  }

  /** The label goes on the picture, which is where the eyes are. */
  #mountCaption() {
    const { player, selection, taxonomy } = this.#editor;
    const caption = el("div", { id: "caption", ariaHidden: "true" });
    byId("picture").after(caption);
    let shown = "";
    renderOn([this.isOn, player.changed, selection.changed], () => {
      const label = this.#editor.segmentAt(player.time)?.label ?? null;
      const hint = !this.isOn.value ? "" : player.playing ? `Checking at ${player.speed}×` : "Paused";
      if (shown === `${label} ${hint}`) return;
      shown = `${label} ${hint}`;
      caption.classList.toggle("watching", this.isOn.value);
      fill(caption, labelView(taxonomy, label), hint && el("small", {}, hint));
    });
  }
}
