/**
 * A person's answers about upper levels. They check nothing, so no revision holds them. The server keeps them beside
 * the timeline, where they guide whoever works on the case next.
 */

/** @typedef {{ name: string, glances: Answer[] }} Screen */

export class Glances {
  #editor;
  /** Those answered on this page, and not undone. @type {Screen[]} */
  #present = [];
  /** Those that the server may have otherwise. @type {Set<Screen>} */
  #unsent = new Set();
  #sending = Promise.resolve();

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    editor.refreshed.listen(() => this.#sendSoon());
    addEventListener("online", () => this.#sendSoon());
  }

  /**
   * For the step of undo that the answers belong to.
   * @param {Answer[]} glances @returns {(isDone: boolean) => void} gives them, or takes them back
   */
  ofScreen(glances) {
    const screen = { name: `${Date.now()}-${Math.random().toString(36).slice(2)}`, glances };
    return (isDone) => {
      if (!glances.length) return;
      this.#present = isDone ? [...this.#present, screen] : this.#present.filter((each) => each !== screen);
      this.#unsent.add(screen);
      this.#sendSoon();
    };
  }

  /** Resolves once the server has them all. They go one at a time, because a later answer replaces an earlier one. */
  send() {
    this.#sending = this.#sending.catch(() => {}).then(() => this.#sendUnsent());
    return this.#sending;
  }

  /** A failure is left to the next question, which waits for them. */
  #sendSoon() {
    this.send().catch(() => {});
  }

  async #sendUnsent() {
    for (const screen of this.#unsent) {
      const glances = this.#present.includes(screen) ? screen.glances : [];
      this.#unsent.delete(screen);
      const sent = { screen: screen.name, glances, replacements_seen: this.#editor.workspace.review.replacements };
      await this.#editor.request("POST", "glances/", sent).catch((error) => {
        const isRefused = [400, 409].includes(error.status);
        if (!isRefused) this.#unsent = new Set([screen, ...this.#unsent]);
        throw error;
      });
    }
  }
}
