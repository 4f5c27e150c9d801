/** Review by watching: playback paces itself, and what plays without objection is checked. */

import { LABELS } from "./model/layers.js";
import { DOUBTFUL, Trail, paceAt } from "./model/pace.js";
import { Observable } from "./model/signal.js";
import { intersect, nextAfter, subtract, totalLength, union } from "./model/spans.js";
import { labelView } from "./panels/labels.js";
import { byId, el, fill, renderOn } from "./ui/dom.js";
import { duration } from "./ui/format.js";
import { flash } from "./ui/notices.js";

/** Each record makes a revision, so watching is not recorded as it happens. */
const RECORD_AFTER_MS = 30_000;
const ALL_CHECKED = "Every label is checked.";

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
    // A second look at a finished case is not hurried by the checks of the first.
    const isSecondLook = this.#editor.isUnderReview || !sight.unchecked.length;
    const confidenceAt = (/** @type {number} */ time) => this.#editor.confidenceAt(time);
    player.setPace((time) => paceAt(time, copy.timeline.segments, isSecondLook ? [] : sight.checked, confidenceAt));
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
    const { clock, player, sight } = this.#editor;
    const { span } = this.#trail;
    if (this.isOn.value && span.start <= player.time && player.time <= span.end) sight.accept(span);
    const next = nextAfter(subtract(sight.unchecked, [confirmed]), confirmed.end - 1, 1);
    if (!next && confirmed.end < clock.duration) player.seek(confirmed.end);
    if (next || !sight.unchecked.length) this.#visit(next, ALL_CHECKED);
  }

  /** @param {-1 | 1} direction */
  visitUnchecked(direction) {
    const { player, sight } = this.#editor;
    this.#visit(nextAfter(sight.unchecked, player.time, direction), ALL_CHECKED);
  }

  /** @param {-1 | 1} direction */
  visitDoubtful(direction) {
    this.#visit(
      nextAfter(this.doubtful, this.#editor.player.time, direction),
      "No doubtful stretch is left unchecked.",
    );
  }

  /** What the confidence strip shows in amber and the places that the finish line counts, where still unchecked. */
  get doubtful() {
    const { clock, confidence, copy, sight } = this.#editor;
    const samples = confidence.value.flatMap(({ part, interval_us, values }) =>
      values.flatMap((percent, index) =>
        percent < 100 * DOUBTFUL
          ? clock.place({ part, start_us: index * interval_us, end_us: (index + 1) * interval_us })
          : [],
      ),
    );
    const { segments } = copy.timeline;
    const amber = confidence.value.length
      ? samples
      : segments.filter((segment) => (segment.confidence ?? 1) < DOUBTFUL);
    return intersect(union([...amber, ...(this.#guidance.finish.value?.places ?? [])]), sight.unchecked);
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
      flash(left ? `That was the end. ${duration(left)} is still unchecked: press V.` : ALL_CHECKED);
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
