/** The server's help: its guesses, how much is probably still wrong, and what follows from a person's answers. */

import { disagreements, pair } from "../model/diff.js";
import { LABELS, withLayer } from "../model/layers.js";
import { Observable } from "../model/signal.js";
import { intersect, totalLength, union } from "../model/spans.js";
import { button } from "../ui/dom.js";
import { count, duration } from "../ui/format.js";
import { dismiss, notify } from "../ui/notices.js";
import { Glances } from "./glances.js";

/** A run of edits, or playback that checks as it goes, asks the server no more often than this. */
const REPORT_MS = 1000;

export class Guidance {
  /** Null until the server has answered. */
  finish = new Observable(/** @type {Finish | null} */ (null));
  #editor;
  #glances;
  /** @type {{ query: string, reply: Promise<Suggestion[]> } | null} */
  #suggested = null;
  /** What was said of each timeline, so that undo needs no request. @type {WeakMap<Timeline, Advice>} */
  #advice = new WeakMap();
  #isReportDue = false;

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#glances = new Glances(editor);
    let hadModel = this.isAvailable;
    editor.copy.changed.listen(() => this.#follow(REPORT_MS));
    editor.refreshed.listen(() => {
      if (hadModel !== this.isAvailable) this.#advice = new WeakMap();
      hadModel = this.isAvailable;
      this.#follow(0);
    });
    this.#follow(0);
  }

  /** Whether a model has pre-labelled the case. Only the suggestions need that. */
  get isAvailable() {
    return this.#editor.workspace.guidance !== null;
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

  /** Asks about the timeline on screen. This changes nothing, here or on the server. @param {Query} query @returns {Promise<Advice>} */
  async consult(query) {
    const { clock, copy, sight } = this.#editor;
    const { segments, touched } = copy.timeline;
    // While a case is under review, what the person has watched is not in its timeline.
    const timeline = clock.toWire({ segments, touched: union([...touched, ...sight.accepted]) });
    await this.#glances.send();
    return this.#editor.request("POST", "guidance/", { ...timeline, ...query });
  }

  /** Makes the advice's timeline the one on screen, as one step of undo. @param {string} name @param {Advice} advice */
  take(name, advice) {
    const { copy } = this.#editor;
    const after = withLayer(copy.timeline, LABELS, this.#labelsOf(advice));
    this.#advice.set(after, advice);
    copy.apply(name, after, this.#glances.ofScreen(advice.glances));
  }

  /**
   * Gives a correction's label to what looks like it. This is a step of its own, so that it can be undone alone.
   * Without a connection the correction simply stands.
   * @param {Target} target
   */
  async spread(target) {
    const { clock, copy, sight, taxonomy } = this.#editor;
    if (target.layer !== LABELS || target.level !== taxonomy.finest) return;
    const { segments: before } = copy.timeline;
    const advice = await this.consult({ fix: clock.cutAtJoins(target) }).catch(() => null);
    await this.#editor.untilAtRest();
    if (!advice || copy.timeline.segments !== before) return;
    const { segments } = this.#labelsOf(advice);
    const changed = union(disagreements(pair(before, segments)));
    // The person may have checked more while the request was under way.
    const { touched } = copy.timeline;
    if (!changed.length || intersect(changed, union([...touched, ...sight.accepted])).length) return;
    if (!copy.apply("Relabel look-alikes", withLayer(copy.timeline, LABELS, { segments, touched }))) return;
    const text = `Also relabelled ${count(changed.length, "look-alike")}, ${duration(totalLength(changed))} in all.`;
    notify("look-alikes", text, { action: button("Undo", () => copy.undo()) });
    copy.changed.next().then(() => dismiss("look-alikes"));
  }

  /** @param {Advice} advice @returns {Layer} */
  #labelsOf({ segments, touched }) {
    const labels = this.#editor.read({ segments, touched });
    return { segments: labels.segments, touched: labels.touched };
  }

  /** @param {number} delay before the server is asked, if it must be */
  #follow(delay) {
    const known = this.#advice.get(this.#editor.copy.timeline);
    if (known) return this.#show(known);
    if (!this.isAvailable && !this.#editor.clock.parts.some((part) => part.video_url)) return;
    if (!this.#isReportDue) setTimeout(() => this.#report(), delay);
    this.#isReportDue = true;
  }

  async #report() {
    const { copy } = this.#editor;
    const sent = copy.timeline;
    const advice = this.#advice.get(sent) ?? (await this.consult({ relabel: false }).catch(() => null));
    this.#isReportDue = false;
    if (advice) {
      this.#advice.set(sent, advice);
      this.#show(advice);
    }
    if (copy.timeline !== sent) this.#follow(REPORT_MS);
  }

  /** @param {Advice} advice */
  #show({ confidence, finish, proposed }) {
    const { clock } = this.#editor;
    this.#editor.confidence.value = confidence;
    this.#editor.proposed.value = proposed.map((sample) => clock.place(sample));
    this.finish.value = {
      wrong: finish.wrong_us,
      places: finish.places.map((place) => ({ ...clock.place(place), wrong: place.wrong_us })),
      done: finish.done,
    };
  }
}
