/** A round of checking by stills: which screen is up, and what its answers lead to. */

import { moveBoundary } from "../model/edits.js";
import { LABELS, withLayer } from "../model/layers.js";
import { Signal } from "../model/signal.js";
import { nearestEdge } from "../model/spans.js";
import { attempt } from "../ui/notices.js";
import { CloseUp } from "./close-up.js";
import { Frames } from "./frames.js";
import { Strip, sheetOf } from "./sheet.js";

/** @import { Page } from "./sheet.js" */

const STEP = "Check stills";

export class Round {
  changed = new Signal();
  isOpen = false;
  /** The server's next screen is awaited. */
  isBusy = false;
  /** Null once the work is done. @type {Strip | Page | null} */
  sheet = null;
  /** The screen that the person has chosen. With none, the server chooses. @type {Pick<Query, "screen" | "level">} */
  wish = {};
  #editor;
  #guidance;
  /** The person has chosen to go on past the finish line. */
  #insists = false;
  /** Undo brings back the screen as it was first shown. @type {WeakMap<Timeline, Strip | Page>} */
  #sheets = new WeakMap();
  /** The reply to the screen as it stands, asked for early. @type {{ key: string, timeline: Timeline, advice: Promise<Advice> } | null} */
  #ahead = null;

  /** @param {import("../editor.js").Editor} editor @param {import("../sync/guidance.js").Guidance} guidance */
  constructor(editor, guidance) {
    this.#editor = editor;
    this.#guidance = guidance;
    this.frames = new Frames(editor.clock);
    editor.conflict.listen(() => editor.conflict.value && this.close());
    editor.copy.changed.listen(() => this.isOpen && !this.isBusy && attempt(() => this.#resume()));
  }

  /** Every still has arrived or failed, so the screen can be answered. */
  get isReady() {
    return !this.isBusy && (this.sheet?.stills.every(({ time }) => this.frames.at(time) !== undefined) ?? false);
  }

  /** Opens the board, or goes on from the finish line. */
  open() {
    this.#editor.player.pause();
    // What the person has just watched must not be relabelled.
    this.#editor.sight.record();
    this.#insists = this.#guidance.finish.value?.done ?? false;
    this.isOpen = true;
    this.sheet = null;
    return this.#resume();
  }

  close() {
    this.isOpen = false;
    this.#ahead = null;
    this.frames.release();
    this.changed.emit();
  }

  /** Keeps the labels that were given on this screen, and accepts nothing else. */
  async leave() {
    const { sheet } = this;
    await this.#keepGiven().finally(() => {
      this.sheet = sheet; // The video opens at its still, not at one of the next screen.
      this.close();
    });
  }

  /** @param {Round["wish"]} wish */
  async choose(wish) {
    await this.#keepGiven();
    this.wish = wish;
    this.#insists = this.#guidance.finish.value?.done ?? false;
    await this.#ask();
    // The finish line was passed by an edit whose reply had not come yet.
    if (!this.sheet && !this.#insists) {
      this.#insists = true;
      await this.#ask();
    }
  }

  /** Call it after changing the sheet. */
  revise() {
    if (this.isOpen && this.sheet) this.#lookAhead(this.sheet);
    this.changed.emit();
  }

  /** Accepts the stills as they now stand. One that could not be shown is no answer. */
  async accept() {
    const { sheet } = this;
    if (sheet instanceof CloseUp) return this.beginAt(sheet.changes[0]);
    const answers = sheet?.answers((index) => Boolean(this.frames.at(sheet.stills[index].time)));
    if (!answers?.length) throw new Error("Label a still first. Only stills that have a label and a picture count.");
    await this.#ask(answers);
  }

  /** With one change in the strip, that is the whole answer. @param {number} index the first still of a new label */
  async beginAt(index) {
    const { sheet } = this;
    if (sheet instanceof CloseUp) return this.#place(sheet, sheet.cutAt(index));
    if (!(sheet instanceof Strip)) return;
    const isAnswer = sheet.changes.length === 1;
    sheet.beginAt(index);
    if (isAnswer && this.isReady) await this.accept();
    else this.revise();
  }

  /** Shows single frames about the boundary that is nearest to the cursor. */
  zoom() {
    const { sheet } = this;
    if (!(sheet instanceof Strip)) return;
    const change = sheet.changeNear(sheet.cursor ?? 0);
    if (change === undefined) return;
    const middle = (sheet.stills[change - 1].time + sheet.stills[change].time) / 2;
    const boundary = nearestEdge(this.#editor.lanes[sheet.level], middle);
    if (boundary !== undefined) this.#show(new CloseUp(this.#editor, sheet.level, boundary));
  }

  /** @param {CloseUp} sheet @param {number} time */
  async #place({ boundary, level, stride }, time) {
    const { copy } = this.#editor;
    this.isBusy = true;
    copy.apply("Move a boundary", withLayer(copy.timeline, LABELS, moveBoundary(copy.timeline, boundary, time)));
    this.isBusy = false;
    if (stride > 1) this.#show(new CloseUp(this.#editor, level, time, 1));
    else await this.#ask();
  }

  async #keepGiven() {
    const { sheet } = this;
    const answers = sheet?.answers((index) => sheet.isRelabelled(index));
    if (answers?.length && !this.isBusy) await this.#ask(answers);
  }

  /** The timeline has changed by undo, by redo or by someone else. Labels given but not yet sent outlast that. */
  async #resume() {
    const sheet = this.#sheets.get(this.#editor.copy.timeline) ?? (this.sheet?.canUndo && this.sheet);
    if (sheet) this.#show(sheet);
    else await this.#ask();
  }

  /** @param {Answer[]} [answers] without any, it only fetches a screen */
  async #ask(answers) {
    const { copy } = this.#editor;
    const sent = copy.timeline;
    this.isBusy = true;
    this.changed.emit();
    try {
      await this.#editor.whileChoosing(async () => {
        const advice = await this.#consult(answers ? { answers } : { relabel: false });
        if (copy.timeline !== sent) return this.#ask();
        if (answers) {
          this.#guidance.take(STEP, advice);
          this.sheet?.reset();
        }
        this.#show(advice.finish.done && !this.#insists ? null : sheetOf(this.#editor, advice));
      });
    } catch (error) {
      this.#ahead = null;
      if (!this.sheet) this.close();
      throw error;
    } finally {
      this.isBusy = false;
      this.changed.emit();
    }
  }

  /** @param {Strip | Page | null} sheet */
  #show(sheet) {
    this.sheet = sheet;
    if (sheet && !(sheet instanceof CloseUp)) this.#sheets.set(this.#editor.copy.timeline, sheet);
    this.revise();
  }

  /** Fetches what would follow if the screen were accepted now, and then its frames. @param {Strip | Page} sheet */
  async #lookAhead(sheet) {
    const timesOf = (/** @type {Strip | Page | null} */ shown) => shown?.stills.map(({ time }) => time) ?? [];
    this.frames.want(timesOf(sheet));
    const answers = sheet.answers((index) => this.frames.at(sheet.stills[index].time) !== null);
    if (!answers.length) return;
    const request = this.#consult({ answers });
    const advice = await request.catch(() => null);
    if (request !== this.#ahead?.advice || sheet !== this.sheet) return;
    if (advice) this.frames.want(timesOf(sheet), timesOf(sheetOf(this.#editor, advice)));
    else this.#ahead = null;
  }

  /** @param {Query} query */
  #consult(query) {
    const { timeline } = this.#editor.copy;
    const key = JSON.stringify([query, this.wish]);
    if (this.#ahead?.key !== key || this.#ahead.timeline !== timeline)
      this.#ahead = { key, timeline, advice: this.#guidance.consult({ ...query, ...this.wish }) };
    return this.#ahead.advice;
  }
}
