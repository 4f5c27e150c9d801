/** Who reads the case blind, and the means to start, change and give up such a reading. */

import { button, byId, el, fill } from "../ui/dom.js";
import { dateTime } from "../ui/format.js";
import { attempt, notify } from "../ui/notices.js";

/** @import { Editor } from "../editor.js" */

/** The page was built for one of these, and is loaded again for another. @param {Review} review */
export const modeOf = ({ status, can }) => `${status === "blind"} ${can.edit}`;

/**
 * @param {Editor} editor @param {import("../sync/autosave.js").Autosave} autosave
 * @param {(method: string, path: string, data?: object) => Promise<void>} update @param {() => Promise<void>} compare
 */
export function mountReadings(editor, autosave, update, compare) {
  const { review, workspace } = editor;
  const form = byId("read-blind", HTMLFormElement);
  const choices = [...form.querySelectorAll("select")];
  const options = () => workspace.members.map(({ id, name, role }) => new Option(`${name} (${role})`, String(id)));

  /** @param {Reading} reading @param {number} index */
  function row({ reader, finished_at, note }, index) {
    const { status, can } = review.value;
    const select = el("select", { ariaLabel: `Reader ${"AB"[index]}` }, ...options());
    if (!workspace.members.some(({ id }) => id === reader.id)) select.add(new Option(reader.name, String(reader.id)));
    select.value = String(reader.id);
    const replace = button("Replace", async () => {
      await attempt(() => update("PUT", "readers/", { leaving: reader.id, reader: Number(select.value) }));
      render();
    });
    replace.hidden = true;
    select.onchange = () => (replace.hidden = select.value === String(reader.id));
    return [
      el("dt", {}, `Reader ${"AB"[index]}`),
      el(
        "dd",
        {},
        ...(status === "blind" && can.assign ? [select, replace] : [el("div", {}, reader.name)]),
        el("small", {}, finished_at ? `Submitted ${dateTime(finished_at)}` : "Not submitted yet"),
        note && el("p", {}, note),
      ),
    ];
  }

  function render() {
    const { status, readings, can } = review.value;
    if (modeOf(review.value) !== modeOf(workspace.review)) return autosave.reload();
    fill(byId("readers"), ...readings.flatMap(row));
    byId("readers").hidden = !readings.length;
    byId("assignment").hidden = status === "blind";
    byId("start-blind").hidden = !can.assign || !["unlabelled", "prelabelled"].includes(status);
    byId("give-up-blind").hidden = !can.assign || status !== "blind";
    byId("compare-readings").hidden = !readings.some(({ revision }) => revision);
  }

  for (const select of choices) fill(select, new Option("Choose…", ""), ...options());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const readers = choices.map(({ value }) => Number(value));
    const with_prelabel = byId("blind-prelabel", HTMLInputElement).checked;
    attempt(() => autosave.savedRevision().then(() => update("POST", "readers/", { readers, with_prelabel })));
  });
  byId("give-up-confirm").addEventListener("click", () =>
    attempt(() => autosave.savedRevision().then(() => update("DELETE", "readers/"))),
  );
  byId("compare-readings").addEventListener("click", () => attempt(compare));
  review.listen(render);
  render();
  introduce(review.value);
}

/** @param {Review} review */
function introduce({ status, can }) {
  if (status === "blind" && can.edit)
    notify("blind", "You are reading this case blind. Your labels and comments are private until both readers submit.");
  else if (status === "blind") notify("blind", "Two people are reading this case blind, so you can only watch it.");
  else if (status === "to_settle" && can.edit)
    notify("blind", "The timeline holds what both readers agree on. Settle the differences, then approve it.");
  else if (status === "to_settle") notify("blind", "Both readings are in, and a surgeon will settle the differences.");
}
