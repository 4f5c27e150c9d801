/** Unsaved work in the browser's storage, where it outlives the tab, the network and the login. */

/**
 * In part times, so that it still fits if the parts are reordered.
 * @typedef {object} Draft
 * @property {number | null} base the revision that it was edited from
 * @property {WireTimeline} timeline
 * @property {PartSpan[]} [watched] what was played, on which the edits to "Out of body" rest
 * @property {number} [replacements] how often a video had been replaced, which tells whether it is still that video
 * @property {string[]} unanswered fingerprints of saves that may have reached the server
 */

export class Drafts {
  #prefix;
  #key;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    // What was meant for a blind reading must never be recovered into the shared timeline.
    const kind = workspace.review.status === "blind" ? "reading" : "draft";
    this.#prefix = `scopeline:${kind}:${workspace.me.id}:${workspace.case.id}:`;
    // A key for each opening of the page, so that two tabs cannot overwrite each other's work.
    this.#key = `${this.#prefix}${Date.now()}-${Math.random().toString(36).slice(2)}`;
  }

  /** @param {Draft} draft @returns {boolean} false if storage is full or forbidden */
  write(draft) {
    return withStorage(false, () => {
      localStorage.setItem(this.#key, JSON.stringify(draft));
      return true;
    });
  }

  discard(key = this.#key) {
    withStorage(undefined, () => localStorage.removeItem(key));
  }

  /** When the tab that left a draft was opened. @param {string} key */
  dateOf(key) {
    return new Date(Number.parseInt(key.slice(this.#prefix.length)));
  }

  /** What other tabs, open or closed, have not saved; oldest first. @returns {(Draft & { key: string })[]} */
  leftBehind() {
    const keys = withStorage([], () => Object.keys(localStorage));
    return keys
      .filter((key) => key.startsWith(this.#prefix) && key !== this.#key)
      .sort()
      .flatMap((key) => withStorage([], () => [{ ...JSON.parse(localStorage.getItem(key) ?? ""), key }]));
  }
}

/** Short, and equal for timelines with the same content (FNV-1a). @param {WireTimeline} wire */
export function fingerprint({ segments, touched, events = [], event_checks = [] }) {
  const text = JSON.stringify([
    segments.map((piece) => [piece.part, piece.start_us, piece.end_us, piece.label, ...(piece.split ? [true] : [])]),
    touched.map((piece) => [piece.part, piece.start_us, piece.end_us]),
    // Sorted, because the server has an order of its own.
    ...[events, event_checks].flatMap((list, kind) =>
      list.map((piece) => [kind, piece.type, piece.part, piece.start_us, piece.end_us].join()).sort(),
    ),
  ]);
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `${text.length}:${hash >>> 0}`;
}

/** @template T @param {T} fallback @param {() => T} use */
export function withStorage(fallback, use) {
  try {
    return use();
  } catch {
    return fallback;
  }
}
