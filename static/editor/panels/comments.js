/** Threads of comments on a moment or a range. */

import { api } from "../../web/api.js";
import { lengthOf } from "../model/spans.js";
import { button, byId, el, fill, renderOn, setText } from "../ui/dom.js";
import { dateTime, nameOf, timeRange, timecode } from "../ui/format.js";
import { attempt } from "../ui/notices.js";

const describe = (/** @type {Span} */ span) => (lengthOf(span) ? timeRange(span) : timecode(span.start));

/**
 * @param {import("../editor.js").Editor} editor @param {import("../model/signal.js").Observable<string>} tab
 * @returns {() => void} starts a new comment
 */
export function mountComments(editor, tab) {
  const { clock, player, selection } = editor;
  const composer = byId("comment-form", HTMLFormElement);
  const field = byId("comment-text", HTMLTextAreaElement);
  const showResolved = byId("show-resolved", HTMLInputElement);
  /** @type {CaseComment[]} */
  let comments = [];
  /** @type {Map<number, HTMLFormElement>} kept across renders, with whatever has been typed into them */
  const replyForms = new Map();

  const anchor = () => selection.range ?? { start: player.time, end: player.time };

  /** @param {CaseComment} comment */
  function spanOf(comment) {
    const { start } = clock.place({ ...comment, end_us: comment.start_us });
    return { start, end: Math.min(start + comment.duration_us, clock.duration) };
  }

  async function load() {
    comments = await editor.request("GET", "comments/");
    render();
  }

  function render() {
    const threads = comments.filter(({ parent }) => parent === null).sort((a, b) => spanOf(a).start - spanOf(b).start);
    const open = threads.filter(({ resolved }) => !resolved);
    const shown = showResolved.checked ? threads : open;
    const focused = document.activeElement;
    editor.commentMarks.value = open.map(spanOf);
    setText(byId("comment-count"), open.length ? String(open.length) : "");
    byId("resolved-filter").hidden = open.length === threads.length;
    fill(byId("threads"), ...shown.map(thread), !shown.length && el("p", { className: "muted" }, "No open comments."));
    if (focused instanceof HTMLTextAreaElement) focused.focus();
  }

  /** @param {CaseComment} first */
  function thread(first) {
    const span = spanOf(first);
    const visit = (/** @type {MouseEvent} */ event) => {
      event.preventDefault();
      editor.visit(span);
      if (lengthOf(span)) selection.setRange(span);
    };
    const toggle = () =>
      attempt(() => api("PATCH", `/api/comments/${first.id}/`, { resolved: !first.resolved }).then(load));
    return el(
      "article",
      { className: first.resolved ? "thread resolved" : "thread" },
      el(
        "header",
        {},
        el("a", { href: editor.linkTo(span.start), onclick: visit }, describe(span)),
        button(first.resolved ? "Reopen" : "Resolve", toggle, { className: "quiet" }),
      ),
      ...[first, ...comments.filter(({ parent }) => parent === first.id)].map(message),
      replyForm(first.id),
    );
  }

  /** @param {number} parent */
  function replyForm(parent) {
    let form = replyForms.get(parent);
    if (!form) {
      const reply = el("textarea", { rows: 1, required: true, placeholder: "Reply…", ariaLabel: "Reply" });
      form = el("form", { className: "reply" }, reply, el("button", {}, "Send"));
      postFrom(form, reply, () => ({ parent }));
      replyForms.set(parent, form);
    }
    return form;
  }

  /**
   * The text stays in the field until the server has it.
   * @param {HTMLFormElement} form @param {HTMLTextAreaElement} text @param {() => object} place
   */
  function postFrom(form, text, place) {
    text.addEventListener("keydown", (event) => {
      if (event.key === "Escape") text.blur();
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (text.readOnly) return;
      text.readOnly = true;
      await attempt(async () => {
        await editor.request("POST", "comments/", { ...place(), text: text.value });
        text.value = "";
        text.blur();
        await load();
      });
      text.readOnly = false;
    });
  }

  postFrom(composer, field, () => {
    const span = anchor();
    const part = clock.partAt(span.start);
    return { part: part.id, start_us: span.start - part.start, duration_us: lengthOf(span) };
  });
  // The comment is about the picture that prompted it, not the one showing when the typing ends.
  field.addEventListener("focus", () => player.pause());
  showResolved.addEventListener("change", render);
  renderOn([player.changed, selection.changed], () =>
    setText(byId("comment-anchor"), `Comment on ${describe(anchor())}`),
  );
  tab.listen(() => tab.value === "comments" && attempt(load));
  attempt(load);

  return () => {
    tab.value = "comments";
    field.focus();
  };
}

/** @param {CaseComment} comment */
function message({ author, created_at, text }) {
  return el(
    "div",
    { className: "message" },
    el("strong", {}, nameOf(author)),
    " ",
    el("small", {}, dateTime(created_at)),
    el("p", {}, text),
  );
}
