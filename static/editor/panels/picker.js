/** The type-ahead label picker. */

import { clamp } from "../model/spans.js";
import { search } from "../model/taxonomy.js";
import { byId, el, fill } from "../ui/dom.js";
import { choiceView } from "./labels.js";
import { Meaning } from "./meaning.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {number} level
 * @property {number | null} present the label that is being replaced
 * @property {Choice} [parent] what has been chosen at the level above, which limits the choices
 */

/**
 * @param {import("../model/taxonomy.js").Taxonomy} taxonomy @param {Question} question
 * @param {Promise<Suggestion[]>} suggestions it opens without them and puts them first when they come
 * @returns {Promise<Choice | null>} null if dismissed
 */
export function pickLabel(taxonomy, { title, level, present, parent }, suggestions) {
  const dialog = byId("picker", HTMLDialogElement);
  const input = byId("picker-query", HTMLInputElement);
  const list = byId("picker-options");
  const choicesFor = (/** @type {Suggestion[]} */ ranked) =>
    parent ? taxonomy.choicesUnder(parent, level, ranked) : taxonomy.choices(level, ranked);
  const meaning = new Meaning();
  let choices = choicesFor([]);
  let matches = choices;
  let isRanked = false;
  let isOpen = true;
  /** Nothing is highlighted until the order is final, so that a quick Enter cannot take a label by accident. */
  let active = -1;

  /** @param {number} index */
  const hasDigit = (index) => !input.value && index < 9 && matches[index]?.probability !== undefined;

  /** @param {number} index */
  function highlight(index) {
    active = index;
    [...list.children].forEach((option, at) => (option.ariaSelected = String(at === index)));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
    meaning.show(matches[index]?.path ?? []);
  }

  /**
   * Highlights without choosing, as the arrow keys do. Hovering would not do: there is none on a touch screen, and the
   * pointer crosses other labels on its way to the example.
   * @param {number} index
   */
  function explainer(index) {
    const mark = el("span", { className: "explain", title: "What it means", ariaHidden: "true" });
    mark.onclick = (event) => {
      event.stopPropagation();
      highlight(index);
      input.focus();
    };
    return mark;
  }

  return new Promise((resolve) => {
    /** @param {Choice | null} choice */
    function finish(choice) {
      isOpen = false;
      // The closed dialog keeps the focus until the next frame, and keys pressed before then are the editor's.
      input.oninput = input.onkeydown = null;
      dialog.close();
      list.replaceChildren();
      meaning.close();
      resolve(choice);
    }

    /** @param {number | undefined} [keep] the label to leave highlighted */
    function render(keep) {
      matches = search(choices, input.value, present === null ? [] : taxonomy.path(present));
      fill(
        list,
        ...matches.map((choice, index) =>
          el(
            "div",
            { id: `picker-option-${index}`, role: "option", className: "choice", onclick: () => finish(choice) },
            ...choiceView(taxonomy, choice, level, hasDigit(index) ? index + 1 : null),
            explainer(index),
          ),
        ),
      );
      list.hidden = matches.length === 0;
      byId("picker-empty").hidden = matches.length > 0;
      const key = keep === undefined ? null : taxonomy.key(keep, level);
      const kept = matches.findIndex(({ label }) => taxonomy.key(label.id, level) === key);
      highlight(isRanked || input.value ? Math.max(0, kept) : -1);
    }

    input.oninput = () => render();
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 }[event.key];
      const digit = Number(event.key) - 1;
      if (event.isComposing) return;
      if (step) highlight(clamp(active + step, 0, matches.length - 1));
      else if (event.key === "Enter" && matches[active]) finish(matches[active]);
      else if (digit >= 0 && hasDigit(digit)) finish(matches[digit]);
      else return;
      event.preventDefault();
    };
    dialog.oncancel = byId("picker-close").onclick = () => finish(null);
    dialog.onpointerdown = (event) => event.target === dialog && finish(null);

    byId("picker-title").textContent = title;
    input.value = "";
    dialog.showModal();
    render();
    suggestions.then((ranked) => {
      if (!isOpen) return;
      choices = choicesFor(ranked);
      isRanked = true;
      render(matches[active]?.label.id);
    });
  });
}
