/** The model's help: its guesses for a stretch, and the round of checks that it leads a person through. */

import { disagreements, pair } from "../model/diff.js";
import { confirm, pin, withOwnLabelsPinned } from "../model/edits.js";
import { LABELS, withLayer } from "../model/layers.js";
import { totalLength } from "../model/spans.js";
import { byId } from "../ui/dom.js";
import { duration } from "../ui/format.js";
import { flash, notify } from "../ui/notices.js";

/** @typedef {{ segments: PartSegment[], next: PartSpan | null, confidence: ConfidenceCurve[] }} Reply */

const STEP = "Guided check";
const FEW_CASES = 3;

export class Guidance {
  #editor;
  /** @type {Span | null} */
  #question = null;
  /** @type {{ query: string, reply: Promise<Suggestion[]> } | null} */
  #suggested = null;
  #latestRequest = 0;
  /**
   * Where the round stood with each timeline.
   * @type {WeakMap<Timeline, { question: Span | null, curves: ConfidenceCurve[] }>}
   */
  #stages = new WeakMap();

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    editor.refreshed.listen(() => editor.confidence.value.length || this.#introduce());
    this.#introduce();
  }

  get isAvailable() {
    return this.#editor.workspace.guidance !== null;
  }

  /** Whether this is the moment that the model has asked about. @param {Target} target */
  isAsking({ kind, layer, start, end }) {
    return layer === LABELS && kind === "range" && start === this.#question?.start && end === this.#question.end;
  }

  /** Best first. Empty without a model or a connection, since labelling must work without them. @param {Span} span */
  async suggestions({ start, end }) {
    if (!this.isAvailable) return [];
    const query = `suggestions/?start_us=${start}&end_us=${end}`;
    if (this.#suggested?.query === query) return this.#suggested.reply;
    /** @type {Promise<Suggestion[]>} */
    const reply = this.#editor.request("GET", query).catch(() => {
      this.#suggested = null;
      return [];
    });
    this.#suggested = { query, reply };
    return reply;
  }

  async askNext() {
    const reply = await this.#consult();
    if (reply) this.#ask(reply.next);
  }

  /** Pins the moment in question, has the rest decoded again, and moves on. @param {number | null} label null agrees */
  async answer(label) {
    const { copy } = this.#editor;
    if (!this.#question) return;
    const before = copy.timeline;
    const pinned = label === null ? confirm(before, this.#question) : pin(before, this.#question, label);
    this.#remember();
    copy.apply(STEP, withLayer(before, LABELS, pinned));
    const reply = await this.#consult();
    if (!reply) return;
    const { segments } = this.#editor.read({ segments: reply.segments, touched: [] });
    copy.amend(withLayer(copy.timeline, LABELS, { segments, touched: pinned.touched }));
    const changed = totalLength(disagreements(pair(pinned.segments, segments)));
    flash(changed ? `Pinned. The model relabelled ${duration(changed)} to match.` : "Pinned. Nothing else changed.");
    this.#ask(reply.next);
  }

  /** Undoing an answer brings its question back, and redoing it the next one. @param {string} step its name */
  follow(step) {
    if (step !== STEP) return;
    const { confidence, copy } = this.#editor;
    const stage = this.#stages.get(copy.timeline);
    if (stage) confidence.value = stage.curves;
    this.#show(stage?.question ?? null);
  }

  #remember() {
    const { confidence, copy } = this.#editor;
    this.#stages.set(copy.timeline, { question: this.#question, curves: confidence.value });
  }

  /** @returns {Promise<Reply | null>} null if an edit or a later request has overtaken it */
  async #consult() {
    const { clock, confidence, copy } = this.#editor;
    const request = ++this.#latestRequest;
    const sent = copy.timeline;
    const reply = await this.#editor.request("POST", "guidance/", clock.toWire(withOwnLabelsPinned(sent)));
    if (copy.timeline !== sent || request !== this.#latestRequest) return null;
    confidence.value = reply.confidence;
    return reply;
  }

  /** @param {PartSpan | null} moment */
  #ask(moment) {
    this.#show(moment && this.#editor.clock.place(moment));
    this.#remember();
    if (!moment) flash("There is nothing left for the model to ask about.", "success");
  }

  /** @param {Span | null} question */
  #show(question) {
    const { player, selection } = this.#editor;
    this.#question = question;
    selection.setRange(question);
    if (!question) return;
    selection.setLayer(LABELS);
    player.pause();
    player.seek(question.start);
  }

  async #introduce() {
    const { confidence, workspace } = this.#editor;
    if (!workspace.guidance) return;
    const { model, cases } = workspace.guidance;
    const seen = cases ? `learned from ${cases} ${cases === 1 ? "case" : "cases"}` : "was trained on another site";
    const caution = cases && cases < FEW_CASES ? " Expect many mistakes." : "";
    byId("model-experience", HTMLElement).textContent = `${model} ${seen}.${caution}`;
    if (workspace.guidance.unfamiliar) {
      notify(
        "unfamiliar",
        "This recording is unlike those that the model learned from. Check its labels with extra care.",
        { tone: "warning" },
      );
    }
    // Until the curves arrive, or if they never do, the strip shows each segment's own confidence.
    const reply = await this.#editor.request("GET", "guidance/").catch(() => null);
    if (reply && !confidence.value.length) confidence.value = reply.confidence;
  }
}
