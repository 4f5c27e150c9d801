/** Adds many labels in two steps. What is added is what was previewed, since any change withdraws the preview. */

import { button, byId, el, fill } from "../editor/ui/dom.js";
import { pathText } from "../editor/ui/format.js";
import { api } from "../web/api.js";
import { say } from "../web/forms.js";
import { refresh } from "../web/live.js";
import { oneAtATime } from "../web/submitting.js";

/** @typedef {Record<"added" | "present" | "defined", string[][]> & Record<"event_types" | "notes", string[]>} Outcome */

export function watchAdding() {
  const form = byId("many-labels", HTMLFormElement);
  const source = byId("source", HTMLSelectElement);
  const preview = byId("preview");
  let edits = 0;

  /** @param {boolean} isDryRun @param {(outcome: Outcome) => void} then */
  const send = (isDryRun, then) =>
    oneAtATime(form, async () => {
      const body = new FormData(form);
      body.set("dry_run", String(isDryRun));
      document.querySelector("[data-reply]")?.remove();
      try {
        then(await api("POST", form.action, body));
      } catch (error) {
        fill(preview);
        say(form, /** @type {Error} */ (error).message, "error");
      }
    });

  /** @param {Outcome} outcome */
  function finish(outcome) {
    fill(preview);
    say(form, `Added ${summary(outcome) || "nothing, since it was all there"}.`, "success");
    void refresh({ force: true });
  }

  form.addEventListener("input", () => {
    edits += 1;
    fill(preview);
  });
  source.addEventListener("change", () => {
    for (const label of form.querySelectorAll("label")) {
      if (!label.dataset.source) continue;
      label.hidden = label.dataset.source !== source.value;
      label.control?.toggleAttribute("disabled", label.hidden);
    }
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const asked = edits;
    void send(true, (outcome) => asked === edits && fill(preview, ...view(outcome, () => send(false, finish))));
  });
}

/** @param {Outcome} outcome @param {() => unknown} add */
function view(outcome, add) {
  const { added, present, defined, event_types, notes } = outcome;
  const gains = summary(outcome);
  return [
    ...notes.map((note) => el("p", { className: "notice warning" }, note)),
    list("New labels", added.map(pathText)),
    list("New definitions", defined.map(pathText)),
    list("New event types", event_types),
    present.length > 0 &&
      el("p", { className: "muted" }, `The project has ${count(present, "label")} of these already.`),
    gains ? button(`Add ${gains}`, add, { className: "primary" }) : el("p", {}, "There is nothing to add."),
  ];
}

/** @param {string} title @param {string[]} lines */
const list = (title, lines) =>
  lines.length > 0 &&
  el(
    "div",
    {},
    el("h3", {}, title),
    el("ul", { tabIndex: 0, ariaLabel: title }, ...lines.map((line) => el("li", {}, line))),
  );

/** @param {Outcome} outcome */
const summary = ({ added, defined, event_types }) =>
  new Intl.ListFormat("en-GB").format(
    [count(added, "label"), count(defined, "definition"), count(event_types, "event type")].filter(Boolean),
  );

/** @param {unknown[]} things @param {string} noun */
const count = ({ length }, noun) => (length ? `${length} ${noun}${length > 1 ? "s" : ""}` : "");
