/**
 * The dry run of an import. A control's `data-choice` names the choice that it sets, and `data-key` the entry in it.
 * Only what the user touches is added to the choices that the dry run was made with.
 */
import { api } from "../web/api.js";
import { say } from "../web/forms.js";
import { oneAtATime } from "../web/submitting.js";
import { orderOf } from "./parts.js";

export function watchPreview() {
  document.addEventListener("input", (event) => touch(/** @type {HTMLElement} */ (event.target)));
  document.addEventListener("click", (event) => {
    const button = /** @type {HTMLElement} */ (event.target);
    const field = button.dataset.suggest && button.closest("tr")?.querySelector("input");
    if (field) touch(Object.assign(field, { value: button.dataset.suggest }));
  });
  document.addEventListener("submit", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (!form.hasAttribute("data-import")) return;
    event.preventDefault();
    oneAtATime(form, () => send(form, event.submitter?.getAttribute("value") !== "import"));
  });
}

/** What is imported is always what was last shown, so a change asks for a new dry run. @param {HTMLElement} control */
function touch(control) {
  const form = control.closest("form[data-import]");
  if (!form || !control.dataset.choice) return;
  control.toggleAttribute("data-touched", true);
  form.querySelector("[data-until-changed]")?.remove();
  form.querySelector("[data-when-changed]")?.removeAttribute("hidden");
}

/** @param {HTMLFormElement} form @param {boolean} isDryRun */
async function send(form, isDryRun) {
  const { uploads, paths, withheld, choices } = JSON.parse(form.querySelector("script")?.textContent ?? "");
  for (const control of form.querySelectorAll("[data-touched]")) {
    apply(/** @type {HTMLInputElement} */ (control), choices, new FormData(form));
  }
  try {
    location.assign((await api("POST", form.action, { uploads, paths, withheld, choices, preview: isDryRun })).url);
    return true;
  } catch (error) {
    say(form, /** @type {Error} */ (error).message, "error");
    return false;
  }
}

/** @param {HTMLInputElement} control @param {Record<string, any>} choices @param {FormData} fields */
function apply(control, choices, fields) {
  const { choice = "", key } = control.dataset;
  if (choice === "grouping") {
    const [way, text] = [fields.get("grouping"), fields.get("grouping_text")];
    choices.case = way === "case" || (!way && control.name === "grouping_text") ? text : "";
    choices.case_pattern = way === "case_pattern" ? text : "";
    choices.case_per_task = way === "case_per_task";
  } else if (choice === "left_out") {
    const others = (choices.left_out ?? []).filter((/** @type {string} */ id) => id !== key);
    choices.left_out = control.checked ? others : [...others, key];
  } else if (choice === "levels" || choice === "events") {
    choices[choice] = control.value.split(",").filter((name) => name.trim());
  } else if (key === undefined) {
    choices[choice] = control.value || null;
  } else {
    choices[choice] = { ...choices[choice], [key]: choice === "order" ? orderOf(control) : control.value };
  }
}
