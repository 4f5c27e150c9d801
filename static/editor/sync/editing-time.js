/** Reports the time that the person really spends on the case. */

import { api } from "../../web/api.js";

const IDLE_AFTER_MS = 30_000;
/** Watching is work too, but a video left looping is not. */
const IDLE_WHILE_PLAYING_AFTER_MS = 300_000;
const REPORT_EVERY_SECONDS = 30;
const LARGEST_REPORT = 300;

/** @param {import("../editor.js").Editor} editor */
export function recordEditingTime(editor) {
  let lastInput = -Infinity;
  let unreported = 0;

  function report() {
    const seconds = Math.min(unreported, LARGEST_REPORT);
    if (!seconds) return;
    unreported -= seconds;
    api("POST", `${editor.url}editing-time/`, { seconds }, { keepalive: true }).catch(() => (unreported += seconds));
  }

  for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
    addEventListener(type, () => (lastInput = performance.now()), { capture: true, passive: true });
  }
  document.addEventListener("visibilitychange", () => document.hidden && report());
  addEventListener("pagehide", report);
  setInterval(() => {
    const patience = editor.player.playing ? IDLE_WHILE_PLAYING_AFTER_MS : IDLE_AFTER_MS;
    if (!document.hidden && performance.now() - lastInput < patience) unreported++;
  }, 1000);
  setInterval(report, REPORT_EVERY_SECONDS * 1000);
}
