/** The case's way to approval: its status, who has it, and submit, approve and send back. */

import { ApiError } from "../../web/api.js";
import { SECOND } from "../model/spans.js";
import { byId, el, fill, setText } from "../ui/dom.js";
import { count, dateTime, duration, nameOf } from "../ui/format.js";
import { attempt, dismiss, flash, notify } from "../ui/notices.js";
import { passChecklist } from "./checklist.js";
import { modeOf, mountReadings } from "./readings.js";

/** @import { Editor } from "../editor.js" */

const VERBS = { submitted: "submitted", approved: "approved", sent_back: "sent back" };
const LOOK_EVERY_MS = 15_000;

/**
 * @param {Editor} editor @param {import("../sync/autosave.js").Autosave} autosave
 * @param {import("../model/signal.js").Observable<string>} tab @param {() => Promise<void>} refresh
 * @param {import("../playthrough.js").Playthrough} playthrough @param {import("./settling.js").Settling} settling
 * @param {() => Promise<void>} compareReadings
 */
export function mountReview(editor, autosave, tab, refresh, playthrough, settling, compareReadings) {
  const { copy, review, sight, workspace } = editor;
  const assignee = byId("assignee", HTMLSelectElement);
  const sendBackDialog = byId("send-back-dialog", HTMLDialogElement);
  const note = byId("send-back-note", HTMLTextAreaElement);
  let latestRequest = 0;
  let assigning = Promise.resolve();

  /**
   * Answers can cross on the way, and only the last question's is wanted.
   * @param {string} method @param {string} path @param {object} [data]
   */
  async function update(method, path, data) {
    const request = ++latestRequest;
    try {
      const reply = await editor.request(method, path, data);
      if (request === latestRequest) review.value = reply;
    } catch (error) {
      // A refusal means that the page is behind.
      if (error instanceof ApiError && [400, 409].includes(error.status)) await refresh();
      throw error;
    }
  }

  // A failure leaves the last known state on show; the actions below report their own.
  const lookAgain = () => update("GET", "review/").catch(() => {});

  /** A decision that was made elsewhere brings its revision with it. */
  async function lookForDecisions() {
    if (document.hidden || document.querySelector("dialog[open]")) return;
    /** @type {Review | null} */
    const latest = await editor.request("GET", "review/").catch(() => null);
    if (!latest) return;
    if (latest.events.length > review.value.events.length || modeOf(latest) !== modeOf(review.value)) await refresh();
  }

  /**
   * Acts on exactly the timeline, the video and the decisions that are on screen.
   * @param {string} path @param {string} done @param {{ verb?: string, note?: string }} options
   *   `verb` has the loose ends listed first
   */
  async function decide(path, done, { verb, ...data }) {
    if (playthrough.isOn.value) playthrough.stop();
    sight.record();
    const seen = copy.timeline;
    const events_seen = review.value.events.length;
    if (verb && settling.isDue) await requireSettled();
    if (verb && !(await passChecklist(editor, playthrough.doubtful, verb))) return;
    const revision = await autosave.savedRevision();
    if (copy.timeline !== seen) throw new Error("The timeline has just changed. Look it over, then try again.");
    await update("POST", path, { revision, events_seen, replacements_seen: workspace.review.replacements, ...data });
    flash(done, "success");
  }

  async function requireSettled() {
    await settling.load();
    const left = settling.remaining.length;
    if (!left) return;
    await compareReadings();
    throw new Error(`The readings still have ${count(left, "difference")} to settle.`);
  }

  const submitted = workspace.review.status === "blind" ? "Your reading is submitted." : "Submitted for approval.";
  onSingleClick("submit", () => decide("submit/", submitted, { verb: "Submit" }));
  onSingleClick("approve", () => decide("approve/", "Your approval is recorded.", { verb: "Approve" }));
  onSingleClick("send-back", () => sendBackDialog.showModal());
  byId("send-back-form").addEventListener("submit", (event) => {
    if (event.submitter?.id !== "send-back-confirm") return;
    attempt(() => decide("send-back/", "Sent back.", { note: note.value }).then(() => (note.value = "")));
  });
  fill(
    assignee,
    new Option("Nobody", ""),
    ...workspace.members.map(({ id, name, role }) => new Option(`${name} (${role})`, String(id))),
  );
  assignee.addEventListener("change", () => {
    const user = Number(assignee.value) || null;
    // One at a time, so that quick steps through the list are not taken for someone else's.
    assigning = assigning.then(async () => {
      await attempt(() => update("POST", "assign/", { user, previous: review.value.assignee?.id ?? null }));
      render(review.value);
    });
  });

  setInterval(lookForDecisions, LOOK_EVERY_MS);
  autosave.rebased.listen(lookAgain);
  tab.listen(() => tab.value === "review" && lookAgain());
  review.listen(() => render(review.value));
  render(review.value);
  explainStatus(editor);
  mountReadings(editor, autosave, update, compareReadings);
}

/**
 * The second click of a double click could land on the button that has taken this one's place.
 * @param {string} id @param {() => unknown} action
 */
function onSingleClick(id, action) {
  byId(id).addEventListener("click", (event) => event.detail < 2 && attempt(action));
}

/** @param {Review} review */
function render({ status, status_label, assignee, approvals, required_approvals, events, can, editing_seconds }) {
  const tally = `${approvals.length} of ${required_approvals}`;
  const badge = byId("status");
  const isSentBack = status === "in_correction" && events.at(-1)?.kind === "sent_back";
  const detail = isSentBack ? "sent back" : status === "submitted" && approvals.length > 0 && tally;
  badge.className = `badge ${isSentBack ? "failed" : status}`;
  setText(badge, detail ? `${status_label} · ${detail}` : status_label);
  byId("submit").hidden = !can.submit;
  byId("submit").classList.toggle("primary", !can.approve);
  byId("approve").hidden = !can.approve;
  byId("send-back").hidden = !can.send_back;

  const select = byId("assignee", HTMLSelectElement);
  if (assignee && ![...select.options].some(({ value }) => value === String(assignee.id)))
    select.add(new Option(assignee.name, String(assignee.id)));
  Object.assign(select, { value: String(assignee?.id ?? ""), disabled: !can.assign });
  setText(
    byId("approvals"),
    approvals.length ? `${tally}: ${approvals.map(({ user }) => nameOf(user)).join(", ")}` : tally,
  );
  setText(byId("editing-time"), duration(editing_seconds * SECOND));
  fill(
    byId("events"),
    ...events
      .toReversed()
      .map((event) =>
        el(
          "li",
          { className: "message" },
          el("strong", {}, nameOf(event.user)),
          ` ${VERBS[event.kind]} revision ${event.revision_number} `,
          el("small", {}, dateTime(event.created_at)),
          event.note && el("p", {}, event.note),
        ),
      ),
  );
}

/** Says why a case came back, and what an edit does to one that is under review. @param {Editor} editor */
function explainStatus(editor) {
  const { copy, review } = editor;
  let before = { ...review.value, wasUnderReview: false };
  let eventsShown = 0;

  function explain() {
    const { status, revision, events } = review.value;
    const last = events.at(-1);
    /** @param {string} text @param {"warning" | "error"} tone */
    const warn = (text, tone = "warning") => notify("review", text, { tone });
    if (editor.isUnderReview) dismiss("review");
    else if (last?.kind === "sent_back" && events.length > eventsShown)
      warn(`${nameOf(last.user)} sent this case back${last.note ? `: ${last.note}` : "."}`, "error").classList.add(
        "sent-back",
      );
    else if (before.wasUnderReview && revision !== before.revision && copy.wasEdited)
      warn(`The edit has reopened this case, which was ${before.status}. It needs approval again, unless you undo.`);
    const isMine = (/** @type {Reading} */ { reader }) => reader.id === editor.workspace.me.id;
    const isHandedIn = status === "blind" && review.value.readings.find(isMine)?.finished_at;
    const atStake = isHandedIn ? "Your reading is submitted" : editor.isUnderReview && `This case is ${status}`;
    setText(byId("reopen-warning"), atStake ? `${atStake}. An edit reopens it.` : "");
    before = { ...review.value, wasUnderReview: editor.isUnderReview };
    eventsShown = events.length;
  }

  review.listen(explain);
  explain();
}
