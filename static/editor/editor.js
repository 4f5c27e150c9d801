/** The state that all parts of the case page share. */

import { api } from "../web/api.js";
import { Clock } from "./model/clock.js";
import { EMPTY } from "./model/edits.js";
import { EventTypes } from "./model/event-types.js";
import { LABELS, layerOf } from "./model/layers.js";
import { NO_USUAL_ORDER } from "./model/likely.js";
import { withDetected } from "./model/out-of-body.js";
import { Selection } from "./model/selection.js";
import { Sight } from "./model/sight.js";
import { Observable, Signal, memoizeLast } from "./model/signal.js";
import { SECOND, overlapping, spanAt } from "./model/spans.js";
import { Taxonomy } from "./model/taxonomy.js";
import { WorkingCopy } from "./model/working-copy.js";
import { Deck } from "./player/deck.js";
import { Player } from "./player/player.js";
import { Viewport } from "./timeline/viewport.js";

const REQUEST_TIMEOUT_MS = 30_000;

/** The server has spoken of a part, a label or an event type that this page has never heard of. */
export class OutdatedPage extends Error {
  message = "This case's parts or labels have changed, so the page needs reloading.";
}

export class Editor {
  /** The workspace was fetched again: videos, jobs or guidance may have changed. */
  refreshed = new Signal();
  /** What the timeline will be if the drag under way is released. */
  dragged = new Observable(/** @type {Timeline | null} */ (null));
  comparison = new Observable(/** @type {Comparison | null} */ (null));
  /** Takes the comparison's place while someone else's edits collide with ours. */
  conflict = new Observable(/** @type {Comparison | null} */ (null));
  /** What a running pre-label has made of the first parts. It is only shown, so that no edit builds on half of one. */
  sketch = new Observable(/** @type {Comparison | null} */ (null));
  /** Where the open comments are. These may overlap, and a moment has no length. */
  commentMarks = new Observable(/** @type {Span[]} */ ([]));
  confidence = new Observable(/** @type {ConfidenceCurve[]} */ ([]));
  /** Where the picture changes, in a case that no model has labelled. */
  proposed = new Observable(/** @type {Span[]} */ ([]));
  /** The changes that the forecaster found improbable, or null in a project that has no forecaster. */
  surprises = new Observable(/** @type {Span[] | null} */ (document.getElementById("forecast-moment") && []));
  /** Where the detector found the scope to be out of the body. It is no part of any revision. */
  detected = new Observable(/** @type {Segment[]} */ ([]));
  /** The events that a key has begun and not yet ended, with their starts. */
  begun = new Observable(/** @type {Map<EventType, number>} */ (new Map()));
  snapping = new Observable(true);
  /** How many labels the person has begun to choose, and not yet given. */
  #choices = new Observable(0);
  #lanesOf = memoizeLast((/** @type {Segment[]} */ segments) => this.taxonomy.lanes(segments));

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.workspace = workspace;
    this.url = `/api/cases/${workspace.case.id}/`;
    this.review = new Observable(workspace.review);
    this.clock = new Clock(workspace.parts);
    this.taxonomy = new Taxonomy(workspace.labels, workspace.project.levels);
    this.eventTypes = new EventTypes(workspace.event_types, this.clock);
    this.showDetected(workspace.detected_out_of_body);
    this.copy = new WorkingCopy(workspace.revision ? this.read(workspace.revision) : EMPTY);
    this.copy.locked = !workspace.review.can.edit;
    const deck = new Deck(this.clock);
    this.copy.changed.listen(() => deck.holdUntilPainted());
    this.player = new Player(this.clock, deck);
    this.viewport = new Viewport(this.clock.duration);
    /** @type {Selection} */
    this.selection = new Selection(this);
    /** @type {Sight} */
    this.sight = new Sight(this);
    /** @type {Promise<import("./model/likely.js").UsualOrder>} */
    this.usualOrder = this.request("GET", "usual-order/").catch(() => NO_USUAL_ORDER);
  }

  get shown() {
    return this.dragged.value ?? this.copy.timeline;
  }

  get lanes() {
    return this.#lanesOf(this.shown.segments);
  }

  /** One layer as the person sees it, with the detector's findings. @param {number} key @param {Timeline} timeline */
  layer(key, timeline = this.shown) {
    const layer = layerOf(timeline, key);
    return key === this.eventTypes.outOfBody?.id ? withDetected(layer, this.detected.value) : layer;
  }

  /** @param {number} time */
  segmentAt(time) {
    return spanAt(this.copy.timeline.segments, time);
  }

  /** The model's curve where there is one, or else the segment's own figure. @param {number} time */
  confidenceAt(time) {
    const part = this.clock.partAt(time);
    const curve = this.confidence.value.find((each) => each.part === part.id);
    const percent = curve?.values[Math.floor((time - part.start) / curve.interval_us)];
    return percent === undefined ? (this.segmentAt(time)?.confidence ?? null) : percent / 100;
  }

  /** What has been checked in one layer. @param {number} key @returns {Span[]} */
  checkedIn(key) {
    return key === LABELS ? this.sight.checked : layerOf(this.copy.timeline, key).touched;
  }

  /** A point counts throughout its frame. @param {EventType} type @param {number} time @returns {Segment | undefined} */
  eventAt({ id, kind }, time) {
    const { segments } = this.layer(id);
    return (
      spanAt(segments, time) ?? (kind === "point" ? overlapping(segments, this.clock.frameAt(time))[0] : undefined)
    );
  }

  /** @param {PartEvent[]} findings */
  showDetected(findings) {
    const { outOfBody } = this.eventTypes;
    // Without a confidence, a finding would pass for a person's event.
    const guesses = findings.map((finding) => ({ ...finding, confidence: finding.confidence ?? 1 }));
    if (outOfBody) this.detected.value = this.eventTypes.place(guesses, outOfBody);
  }

  /** Not in the middle of a drag, while a conflict awaits a decision, or for a bystander of a blind reading. */
  get isEditable() {
    return this.dragged.value === null && this.conflict.value === null && this.workspace.review.can.edit;
  }

  /** A drag or a choice of label is under way. Other people's work must wait, or it would land on labels unseen. */
  get isMidGesture() {
    return this.dragged.value !== null || this.#choices.value > 0;
  }

  /** @param {() => Promise<void>} choose ends with the edit, if there is one */
  async whileChoosing(choose) {
    this.#choices.value++;
    await choose().finally(() => this.#choices.value--);
  }

  async untilAtRest() {
    while (this.isMidGesture) await Promise.race([this.dragged.next(), this.#choices.next()]);
  }

  get isUnderReview() {
    return ["submitted", "approved"].includes(this.review.value.status);
  }

  get compared() {
    return this.conflict.value ?? this.comparison.value ?? this.sketch.value;
  }

  /** @param {WireTimeline} wire @throws {OutdatedPage} rather than drop what it cannot place */
  read(wire) {
    const { clock, eventTypes, taxonomy } = this;
    const isKnown =
      wire.segments.every(({ part, label }) => clock.byId.has(part) && taxonomy.has(label)) &&
      [...(wire.events ?? []), ...(wire.event_checks ?? [])].every(
        ({ part, type }) => clock.byId.has(part) && eventTypes.byId.has(type),
      );
    if (!isKnown) throw new OutdatedPage();
    return eventTypes.fromWire(wire);
  }

  /** @param {string} method @param {string} path within this case's API @param {unknown} [data] */
  request(method, path, data) {
    return api(method, this.url + path, data, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  }

  /** @param {number | null} revision */
  async fetchTimeline(revision) {
    return revision === null ? EMPTY : this.read(await api("GET", `/api/revisions/${revision}/`));
  }

  /** @param {number} time */
  linkTo(time) {
    return `${location.origin}${location.pathname}?t=${time / SECOND}`;
  }

  /** Moves the playhead to the start of a span, leaving any marked range behind. @param {Span | Place} span */
  visit(span) {
    if ("layer" in span) this.selection.setLayer(span.layer);
    this.selection.setRange(null);
    this.player.seek(span.start);
  }
}
