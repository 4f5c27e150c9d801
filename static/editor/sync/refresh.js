/** Notices what happens to the case elsewhere: jobs that finish, videos that arrive, other people's saves. */

import { ApiError } from "../../web/api.js";
import { OutdatedPage } from "../editor.js";
import { button } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { dismiss, notify } from "../ui/notices.js";

/** @import { Editor } from "../editor.js" */
/** @import { Autosave } from "./autosave.js" */

const POLL_MS = 2000;

/**
 * Looks again while jobs are running, and whenever the person returns to the tab.
 * @param {Editor} editor @param {Autosave} autosave @returns {() => Promise<void>} looks again now
 */
export function watchCase(editor, autosave) {
  let timer = 0;

  /** @returns {Promise<void>} */
  async function refresh() {
    const before = autosave.revision;
    try {
      const fresh = await editor.request("GET", "workspace/");
      // A save that ended meanwhile may be newer than this answer.
      if (autosave.revision !== before) return refresh();
      takeUp(editor, autosave, fresh);
    } catch (error) {
      if (error instanceof OutdatedPage) offerReload(editor, autosave, error);
      // Autosave reports a lost connection or login as soon as there is something to lose.
      else if (!(error instanceof ApiError)) throw error;
    }
    followJobs();
  }

  function followJobs() {
    const { jobs } = editor.workspace;
    clearTimeout(timer);
    editor.sketch.value = sketchOf(editor, jobs);
    if (!jobs.length) return dismiss("jobs");
    const job = jobs.find(({ state }) => state === "running");
    notify(
      "jobs",
      job
        ? `${job.message || "Processing this case"} · ${percent(job.progress)}`
        : "This case is waiting to be processed.",
    );
    timer = setTimeout(refresh, POLL_MS);
  }

  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  followJobs();
  return refresh;
}

/** @param {Editor} editor @param {Job[]} jobs @returns {Comparison | null} */
function sketchOf({ clock, taxonomy }, jobs) {
  const segments = (jobs.find(({ sketch }) => sketch.length)?.sketch ?? []).filter(
    ({ part, label }) => clock.byId.has(part) && taxonomy.has(label),
  );
  if (!segments.length) return null;
  return { rows: [{ name: "So far", timeline: clock.fromWire({ segments, touched: [] }) }], disputed: [] };
}

/** @param {Editor} editor @param {Autosave} autosave @param {Workspace} fresh */
function takeUp(editor, autosave, fresh) {
  const { clock, player, workspace } = editor;
  Object.assign(workspace, { jobs: fresh.jobs, guidance: fresh.guidance });
  editor.review.value = fresh.review;
  // A replaced video keeps its address, so the player would go on showing the old one.
  if (!clock.matches(fresh.parts) || fresh.review.replacements !== workspace.review.replacements)
    throw new OutdatedPage();

  const { video_state: stateBefore } = clock.partAt(player.time);
  clock.parts.forEach((part, index) => Object.assign(part, fresh.parts[index]));
  if (clock.partAt(player.time).video_state !== stateBefore) player.seek(player.time);
  editor.showDetected(fresh.detected_out_of_body);
  if (fresh.revision) autosave.takeUp(fresh.revision);
  editor.refreshed.emit();
  if (vocabulary(fresh) !== vocabulary(workspace)) throw new OutdatedPage();
}

/** @param {Workspace} workspace */
const vocabulary = ({ labels, event_types }) => JSON.stringify([labels, event_types]);

/** @param {Editor} editor @param {Autosave} autosave @param {OutdatedPage} error */
function offerReload(editor, autosave, error) {
  const isTyping = [...document.querySelectorAll("textarea")].some((field) => field.value);
  if (!editor.copy.wasEdited && !editor.begun.value.size && !isTyping) autosave.reload();
  else notify("outdated", error.message, { tone: "warning", action: button("Reload", () => autosave.reload()) });
}
