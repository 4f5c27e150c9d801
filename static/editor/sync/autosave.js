/** Keeps the server in step with the working copy, and a draft in the browser whenever it is not. */

import { ApiError } from "../../web/api.js";
import { OutdatedPage } from "../editor.js";
import { Observable, Signal } from "../model/signal.js";
import { combine } from "../panels/conflicts.js";
import { sourceOf } from "../ui/format.js";
import { flash } from "../ui/notices.js";
import { Drafts, fingerprint } from "./drafts.js";
import { recover } from "./recovery.js";

/** @typedef {"saved" | "unsaved" | "saving" | "offline" | "signed-out" | "refused"} SaveState */

/** Each save is a revision, so a burst of edits is saved together. */
const QUIET_MS = 1500;
const LONGEST_WAIT_MS = 10_000;
const RETRY_MS = 4000;
/** Long enough for the edit to be painted first. Leaving the page writes the draft at once. */
const DRAFT_DELAY_MS = 100;

export class Autosave {
  state = new Observable(/** @type {SaveState} */ ("saved"));
  /** The revision that the working copy rests on has changed. */
  rebased = new Signal();
  /** Why the last save failed. */
  problem = "";
  /** False when the browser would not store the draft. */
  isDraftSafe = true;
  #editor;
  #reportWatching;
  #drafts;
  #base;
  /** A note is true of one timeline, not of what a merge or an edit makes of it. @type {WeakMap<Timeline, string>} */
  #notes = new WeakMap();
  /** @type {Set<string>} */
  #unanswered = new Set();
  /** @type {Promise<boolean> | null} */
  #busy = null;
  #saveTimer = 0;
  #draftTimer = 0;
  #deadline = Infinity;
  #isReloading = false;

  /** @param {import("../editor.js").Editor} editor @param {() => Promise<void>} reportWatching */
  constructor(editor, reportWatching) {
    this.#editor = editor;
    this.#reportWatching = reportWatching;
    this.#drafts = new Drafts(editor.workspace);
    this.#base = editor.copy.timeline;
    /** @type {Revision | null} */
    this.revision = editor.workspace.revision;

    editor.copy.changed.listen(() => this.#schedule());
    for (const type of ["online", "focus"]) addEventListener(type, () => this.#hasFailed && this.save());
    addEventListener("pagehide", () => this.keepDraft());
    document.addEventListener("visibilitychange", () => document.hidden && this.keepDraft() && this.save());
    addEventListener("beforeunload", (event) => {
      if (!this.isDirty || (this.#isReloading && this.keepDraft())) return;
      event.preventDefault();
      this.save();
    });
  }

  /** A save without an answer counts, because the server may hold it even though it has since been undone here. */
  get isDirty() {
    return this.#editor.copy.timeline !== this.#base || this.#unanswered.size > 0;
  }

  /** Takes in what earlier tabs left unsaved. Saving waits for it. */
  recover() {
    return this.#exclusively(() => recover(this.#editor, this.#drafts, () => this.keepDraft()).then(() => true));
  }

  /** Saves everything now. @param {string} [note] @returns {Promise<boolean>} whether the server has it all */
  async save(note) {
    if (note) this.#notes.set(this.#editor.copy.timeline, note);
    while (this.#busy || this.isDirty) {
      if (!(await (this.#busy ?? this.#exclusively(() => this.#send())))) return false;
    }
    return true;
  }

  /** For actions that name a revision. @returns {Promise<number | null>} */
  async savedRevision() {
    if (!(await this.save())) throw new Error("That must wait until your edits are saved.");
    return this.revision?.id ?? null;
  }

  /**
   * Shows the server's current revision, unless there is work here that a save must first merge with it.
   * @param {Revision} revision
   */
  takeUp(revision) {
    const { copy, isMidGesture, review } = this.#editor;
    const isMidEdit = copy.wasEdited && review.value.status === "prelabelled";
    if (revision.id === this.revision?.id || isMidEdit || isMidGesture || this.#busy || this.isDirty) return;
    this.#rebase(revision, this.#editor.read(revision));
    copy.adopt(copy.timeline, this.#base);
    flash(`Now showing revision ${revision.number}, from ${sourceOf(revision)}.`);
  }

  /** Opens the page again at the same moment. The draft carries any unsaved work across. */
  reload() {
    this.#isReloading = true;
    location.replace(this.#editor.linkTo(this.#editor.player.time));
  }

  /** @returns {boolean} whether nothing would be lost if the tab closed now */
  keepDraft() {
    const { clock, copy, eventTypes, player } = this.#editor;
    if (!this.isDirty) this.#drafts.discard();
    this.isDraftSafe =
      !this.isDirty ||
      this.#drafts.write({
        base: this.revision?.id ?? null,
        timeline: eventTypes.toWire(copy.timeline),
        replacements: this.#editor.workspace.review.replacements,
        watched: clock.cutAll(player.watched.spans),
        unanswered: [...this.#unanswered],
      });
    return this.isDraftSafe;
  }

  get #hasFailed() {
    return ["offline", "signed-out", "refused"].includes(this.state.value);
  }

  #schedule() {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = setTimeout(() => this.keepDraft(), DRAFT_DELAY_MS);
    if (this.#busy) return;
    clearTimeout(this.#saveTimer);
    if (!this.isDirty) {
      this.#deadline = Infinity;
      this.state.value = "saved";
      return;
    }
    if (!this.#hasFailed) this.state.value = "unsaved";
    this.#deadline = Math.min(this.#deadline, performance.now() + LONGEST_WAIT_MS);
    const delay = Math.min(this.#hasFailed ? RETRY_MS : QUIET_MS, this.#deadline - performance.now());
    this.#saveTimer = setTimeout(() => this.#exclusively(() => this.#send()), delay);
  }

  /** @param {() => Promise<boolean>} task */
  #exclusively(task) {
    clearTimeout(this.#saveTimer);
    this.#deadline = Infinity;
    this.#busy = task().finally(() => {
      this.#busy = null;
      this.#schedule();
    });
    return this.#busy;
  }

  /** One attempt, which ends in a new revision, a merge to save next, or a failure. */
  async #send() {
    const sent = this.#editor.copy.timeline;
    const note = this.#notes.get(sent) ?? "";
    const wire = this.#editor.eventTypes.toWire(sent);
    this.#unanswered.add(fingerprint(wire));
    this.keepDraft();
    if (!this.#hasFailed) this.state.value = "saving";
    try {
      // First, because an edit that uncovers video counts only where its author has watched.
      await this.#reportWatching();
      await this.#editor.request("POST", "revisions/", { base: this.revision?.id ?? null, ...wire, note }).then(
        (revision) => {
          this.#notes.delete(sent);
          this.#rebase(revision, sent);
        },
        (error) => (error.status === 409 ? this.#mergeWith(error.body.current) : Promise.reject(error)),
      );
      this.state.value = "saving";
      return true;
    } catch (error) {
      if (!(error instanceof ApiError || error instanceof OutdatedPage)) throw error;
      this.problem = error.message;
      this.state.value = stateAfter(error);
      return false;
    }
  }

  /** @param {Revision} current */
  async #mergeWith(current) {
    const { copy } = this.#editor;
    const theirs = this.#editor.read(current);
    // Our own save, whose answer was lost on the way: there is nothing to merge.
    if (this.#unanswered.has(fingerprint(current))) return this.#rebase(current, theirs);
    await this.#editor.untilAtRest();
    const base = this.#base;
    const merged = await combine(this.#editor, base, copy.timeline, theirs, current);
    this.#rebase(current, theirs);
    copy.adopt(base, theirs, merged);
    flash(`Merged with the changes from ${sourceOf(current)}.`);
  }

  /** @param {Revision} revision @param {Timeline} timeline its content */
  #rebase(revision, timeline) {
    this.revision = revision;
    this.#base = timeline;
    this.#unanswered.clear();
    this.rebased.emit();
  }
}

/** @param {ApiError | OutdatedPage} error @returns {SaveState} */
function stateAfter(error) {
  if (!(error instanceof ApiError)) return "refused";
  if (error.status === 401) return "signed-out";
  return error.status === 0 || error.status >= 500 ? "offline" : "refused";
}
