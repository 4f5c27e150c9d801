/** Tells the server what the person has watched, and learns what they watched in earlier visits. */

import { subtract, union } from "../model/spans.js";

const REPORT_EVERY_MS = 10_000;

/**
 * @param {import("../editor.js").Editor} editor
 * @returns {() => Promise<void>} reports now, if there is anything new. A failure is left to the next report.
 */
export function reportWatching(editor) {
  const { clock, player } = editor;
  /** What the server has credited, or null before the first report, which starts its clock. @type {Span[] | null} */
  let credited = null;
  let wasPlaying = false;

  async function report() {
    const { spans } = player.watched;
    const isDue = credited ? subtract(spans, credited).length : clock.parts.some((part) => part.video_url);
    if (!isDue) return;
    const played = { spans: clock.cutAll(spans), replacements_seen: editor.workspace.review.replacements };
    /** @type {{ spans: PartSpan[] } | null} */
    const reply = await editor.request("POST", "watched/", played).catch(() => null);
    if (!reply) return;
    credited = union(reply.spans.map((span) => clock.place(span)));
    player.watched.include(credited);
  }

  player.changed.listen(() => {
    if (wasPlaying && !player.playing) report();
    wasPlaying = player.playing;
  });
  editor.refreshed.listen(report);
  setInterval(report, REPORT_EVERY_MS);
  report();
  return report;
}
