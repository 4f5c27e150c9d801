/** Joins the forecast panel and the surprise strip to the editor, and keeps them in step with its edits. */

import { SECOND } from "../editor/model/spans.js";
import { byId, renderOn } from "../editor/ui/dom.js";
import { notify } from "../editor/ui/notices.js";
import { api } from "../web/api.js";
import { ForecastPanel } from "./panel.js";
import { mountPreview } from "./preview.js";
import { isReadable } from "./stretch.js";

/** @import { Editor } from "../editor/editor.js" */
/** @import { Observable } from "../editor/model/signal.js" */
/** @import { Autosave } from "../editor/sync/autosave.js" */

/** While the panel is out of sight, a run of saves is not worth a forecast each. */
const UNWATCHED_DELAY_MS = 5000;
/** The stretch that is asked for, in seconds around the playhead, and how near its end the next one is. */
const [BEHIND, AHEAD, MARGIN] = [120, 480, 60];
const JOB_POLL_MS = 500;
const OUTDATED = "This case was changed elsewhere. Reload the page to see its forecasts.";

/** @param {Editor} editor @param {Autosave} autosave @param {Observable<string>} tab @param {() => Promise<void>} followJobs */
export function mountForecast(editor, autosave, tab, followJobs) {
  if (!editor.surprises.value) return;
  const { player, taxonomy } = editor;
  const preview = mountPreview(editor.url);
  const panel = new ForecastPanel({
    taxonomy,
    seek: (time) => player.seek(time),
    preview: (time) => (player.pause(), preview(time, asItLooked.checked)),
    isBusy: () => modelJobs().length > 0,
  });
  /** The last answer, and the state of the case that it is for. @type {{ key: string, content: WholeCaseForecasts | string } | null} */
  let fetched = null;
  let isFetching = false;
  let timer = 0;
  const asItLooked = byId("forecast-then", HTMLInputElement);
  // Either kind leaves a causal pre-label behind.
  const modelJobs = () => editor.workspace.jobs.filter(({ kind }) => kind === "prelabel" || kind === "replay");
  const key = () =>
    [autosave.revision?.id, editor.review.value.status, asItLooked.checked, modelJobs().map(({ id }) => id)].join();

  function update() {
    const content = !autosave.isDirty && fetched?.key === key() ? fetched.content : null;
    panel.show(content ?? (autosave.isDirty ? "Forecasts follow once your edit is saved." : "Forecasting…"));
    const surprises = content && typeof content !== "string" ? content.surprises : [];
    if (surprises.length || editor.surprises.value?.length) {
      editor.surprises.value = surprises.map(({ second }) => ({ start: second * SECOND, end: (second + 1) * SECOND }));
    }
    clearTimeout(timer);
    if ((content && isEnough(content)) || autosave.isDirty || isFetching) return;
    timer = setTimeout(refresh, fetched && tab.value !== "forecast" ? UNWATCHED_DELAY_MS : 0);
  }

  /** @param {WholeCaseForecasts | string} content */
  function isEnough(content) {
    if (typeof content === "string" || tab.value !== "forecast") return true;
    const [second, end] = [player.time / SECOND, content.start + content.forecasts.length];
    return second >= content.start && (second + MARGIN < end || end >= content.case_seconds);
  }

  async function refresh() {
    const start = Math.max(Math.floor(player.time / SECOND) - BEHIND, 0);
    const [asked, revision] = [key(), autosave.revision?.id];
    isFetching = true;
    const content = await editor
      .request("GET", `forecasts/?start=${start}&length=${BEHIND + AHEAD}&as_it_looked=${asItLooked.checked}`)
      .then((/** @type {WholeCaseForecasts} */ reply) => (fits(reply, revision) ? reply : OUTDATED))
      .catch((/** @type {Error} */ error) => error.message);
    fetched = { key: asked, content };
    isFetching = false;
    update();
  }

  /** Someone else may have saved, or changed the parts or labels. @param {WholeCaseForecasts} reply @param {number | undefined} revision */
  function fits(reply, revision) {
    const isSameLength = reply.case_seconds === Math.ceil(editor.clock.duration / SECOND);
    return reply.revision === revision && isSameLength && isReadable(reply, taxonomy);
  }

  asItLooked.addEventListener("change", update);
  byId("forecast-make").addEventListener("click", async () => {
    await replay(editor, followJobs).catch((error) => notify("forecast", error.message, { tone: "warning" }));
    fetched = null;
    update();
  });
  tab.listen(() => {
    if (typeof fetched?.content === "string") fetched = null; // opening the panel tries again
  });
  renderOn([editor.copy.changed, editor.review, autosave.state, autosave.rebased, editor.refreshed, tab], update);
  renderOn([player.changed, tab], () => {
    if (tab.value !== "forecast") return;
    panel.follow(player.time);
    if (fetched && !isFetching && !isEnough(fetched.content)) update();
  });
}

/** Has the model go through the video without hindsight. @param {Editor} editor @param {() => Promise<void>} followJobs */
async function replay(editor, followJobs) {
  const { id } = await editor.request("POST", "causal-prelabel/");
  await followJobs();
  while (editor.workspace.jobs.some((job) => job.id === id)) await new Promise((done) => setTimeout(done, JOB_POLL_MS));
  /** @type {Job} */
  const { state, message } = await api("GET", `/api/jobs/${id}/`);
  if (state === "failed") throw new Error(message);
}
