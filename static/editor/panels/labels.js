/** How a label or an event looks wherever the panels show one. */

import { el, swatch } from "../ui/dom.js";
import { absenceOf, pathText } from "../ui/format.js";

/** @import { Taxonomy } from "../model/taxonomy.js" */

const NO_COLOUR = "var(--line)";

/**
 * Its colour and name, over the levels above it.
 * @param {Taxonomy} taxonomy @param {number | null} label @param {number} level
 */
export function labelView(taxonomy, label, level = taxonomy.finest) {
  const path = label === null ? ["Unlabelled"] : taxonomy.path(label, level);
  const isAdverse = label !== null && level === taxonomy.finest && taxonomy.label(label).adverse_event;
  return view(path, label === null ? NO_COLOUR : taxonomy.colour(label, level), isAdverse);
}

/** @param {EventType} type @param {boolean} isThere false names its absence */
export const eventView = (type, isThere = true) =>
  isThere ? view([type.name], type.colour, type.adverse_event) : view([absenceOf(type)], NO_COLOUR, false);

/** What a layer holds at some place. @param {import("../editor.js").Editor} editor @param {number} key @param {number | null} label @param {number} level */
export function contentView({ eventTypes, taxonomy }, key, label, level) {
  const type = eventTypes.byId.get(key);
  return type ? eventView(type, label !== null) : labelView(taxonomy, label, level);
}

/** @param {string[]} path @param {string} colour @param {boolean} isAdverse */
function view(path, colour, isAdverse) {
  return el(
    "span",
    { className: "label", title: pathText(path) },
    swatch(colour),
    el(
      "span",
      { className: "names" },
      el(
        "span",
        { className: "name" },
        isAdverse && el("span", { className: "adverse", role: "img", ariaLabel: "Adverse event:" }, "⚠ "),
        path.at(-1),
      ),
      path.length > 1 &&
        el(
          "small",
          {},
          ...path.slice(0, -1).map((name, level) => el("bdi", {}, level < path.length - 2 ? `${name} › ` : name)),
        ),
    ),
  );
}

/**
 * @param {Taxonomy} taxonomy @param {Choice} choice @param {number} level
 * @param {number | null} digit the key that takes it
 */
export function choiceView(taxonomy, { label }, level, digit) {
  return [digit !== null && el("kbd", {}, String(digit)), labelView(taxonomy, label.id, level)];
}
