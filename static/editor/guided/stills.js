/** The stills on the board, as large as they can be without scrolling, and what the pointer does to them. */

import { byId, el, fill, renderOn, setText } from "../ui/dom.js";
import { clockTime, pathText, percent, timecode } from "../ui/format.js";
import { attempt } from "../ui/notices.js";
import { CloseUp } from "./close-up.js";
import { pick } from "./commands.js";
import { Page, Strip } from "./sheet.js";

/** @import { Editor } from "../editor.js" */
/** @import { Round } from "./round.js" */

const DOUBTFUL = 0.6;
const USUAL_SHAPE = 16 / 9;
const CAPTION_HEIGHT = 30;

/** @param {Editor} editor @param {Round} round @returns {() => number} how many stand in a row */
export function mountStills(editor, round) {
  const list = byId("stills");
  /** @type {Strip | Page | null} */
  let built = null;
  /** @type {Tile[]} */
  let tiles = [];
  let columns = 1;
  const later = el("div", { id: "still-later", role: "option", className: "still later" }, "Later");

  const render = renderOn([round.changed, round.frames.changed], () => {
    const sheet = round.isOpen ? round.sheet : null;
    if (sheet !== built) {
      tiles = sheet?.stills.map((_, index) => new Tile(index)) ?? [];
      fill(list, ...tiles.map(({ element }) => element), later);
      built = sheet;
    }
    list.hidden = !sheet;
    if (!sheet) return;
    const changes = sheet instanceof Strip ? sheet.changes : [];
    tiles.forEach((tile, index) => {
      tile.showPicture(round.frames.at(sheet.stills[index].time));
      tile.showLabel(sheet, changes.includes(index));
    });
    later.hidden = !changes.length;
    later.classList.toggle("pointed", sheet.cursor === tiles.length);
    list.ariaMultiSelectable = String(sheet instanceof Page);
    list.setAttribute("aria-activedescendant", list.children[sheet.cursor ?? -1]?.id ?? "");
    const cells = tiles.length + Number(sheet instanceof Strip);
    const picture = sheet.stills.map(({ time }) => round.frames.at(time)).find(Boolean);
    const layout = bestLayout(cells, picture ? picture.width / picture.height : USUAL_SHAPE, list);
    columns = layout.columns;
    list.style.gridTemplateColumns = `repeat(${columns}, ${layout.width}px)`;
    if (document.activeElement === document.body) list.focus();
  });
  new ResizeObserver(render).observe(list);

  /** @param {Event} event */
  function pointAt({ target }) {
    const index = [...list.children].findIndex((child) => target instanceof Node && child.contains(target));
    if (index < 0 || !built || built !== round.sheet || round.isBusy) return null;
    if (built.cursor !== index) {
      built.cursor = index;
      round.changed.emit();
    }
    return { sheet: built, index };
  }

  // A pointer at rest does not take the cursor from the keys, or from a new screen.
  list.onpointermove = (event) => (event.movementX || event.movementY) && pointAt(event);
  list.onclick = (event) => {
    const pointed = pointAt(event);
    if (!pointed) return;
    const { sheet, index } = pointed;
    if (sheet instanceof Page) {
      if (event.shiftKey) sheet.selectRun(index);
      else sheet.toggle(index);
      return round.changed.emit();
    }
    const isOnCaption = event.target instanceof Element && event.target.closest(".still-caption");
    const isNaming = !(sheet instanceof CloseUp) && (isOnCaption || !sheet.changes.length);
    attempt(() => (isNaming ? pick(editor, round) : round.beginAt(index)));
  };
  return () => columns;
}

/** The number of columns that makes the pictures largest. @param {number} cells @param {number} shape @param {HTMLElement} list */
function bestLayout(cells, shape, list) {
  const gap = Number.parseFloat(getComputedStyle(list).columnGap);
  const layouts = Array.from({ length: cells }, (_, index) => {
    const [columns, rows] = [index + 1, Math.ceil(cells / (index + 1))];
    const width = Math.min(list.clientWidth / columns - gap, (list.clientHeight / rows - gap - CAPTION_HEIGHT) * shape);
    return { columns, width: Math.floor(width) };
  });
  return layouts.reduce((best, layout) => (layout.width >= best.width ? layout : best));
}

class Tile {
  #index;
  #canvas = el("canvas", { width: 160, height: 90 });
  #name = el("span", { className: "name" });
  #time = el("small");
  #doubt = el("small");
  /** @type {OffscreenCanvas | null | undefined} */
  #picture;

  /** @param {number} index */
  constructor(index) {
    this.#index = index;
    this.element = el(
      "div",
      { id: `still-${index}`, role: "option", className: "still" },
      this.#canvas,
      el("div", { className: "still-figures" }, this.#time, this.#doubt),
      el("div", { className: "still-caption" }, this.#name),
    );
  }

  /** @param {OffscreenCanvas | null | undefined} picture */
  showPicture(picture) {
    this.element.classList.toggle("unread", picture === null);
    if (!picture || picture === this.#picture) return;
    this.#picture = picture;
    Object.assign(this.#canvas, { width: picture.width, height: picture.height });
    this.#canvas.getContext("2d")?.drawImage(picture, 0, 0);
  }

  /** @param {Strip | Page} sheet @param {boolean} isFirst whether a new label begins with it */
  showLabel(sheet, isFirst) {
    const [{ element }, index, { level, taxonomy }] = [this, this.#index, sheet];
    const [label, { confidence, time }] = [sheet.labels[index], sheet.stills[index]];
    const isRelabelled = sheet.isRelabelled(index);
    setText(this.#name, label === null ? "Unlabelled" : taxonomy.name(label, level));
    setText(this.#time, sheet instanceof CloseUp ? timecode(time) : clockTime(time));
    setText(this.#doubt, label !== null && !isRelabelled && confidence < DOUBTFUL ? `${percent(confidence)} sure` : "");
    element.title = label === null ? "" : pathText(taxonomy.path(label, level));
    element.style.setProperty("--label", label === null ? "var(--line)" : taxonomy.colour(label, level));
    element.ariaSelected = String(sheet instanceof Page ? sheet.selected.has(index) : isFirst);
    element.classList.toggle("first", isFirst);
    element.classList.toggle("relabelled", isRelabelled);
    element.classList.toggle("pointed", sheet.cursor === index);
  }
}
