/** The board that takes the video's place during a round: its question, its stills and its digits. */

import { lengthOf } from "../model/spans.js";
import { labelView } from "../panels/labels.js";
import { button, byId, el, fill, renderOn, setText } from "../ui/dom.js";
import { clockTime, count, duration } from "../ui/format.js";
import { attempt } from "../ui/notices.js";
import { CloseUp } from "./close-up.js";
import { Page } from "./sheet.js";
import { mountStills } from "./stills.js";

/** @import { Editor } from "../editor.js" */
/** @import { Round } from "./round.js" */
/** @import { Strip } from "./sheet.js" */

/** @param {Editor} editor @param {Round} round @returns {() => number} how many stills stand in a row */
export function mountBoard(editor, round) {
  const board = byId("board");
  renderOn([round.changed, round.frames.changed], () => {
    const { isBusy, isOpen, isReady, sheet } = round;
    const [question, hint] = sheet ? wordsFor(sheet) : [isBusy ? "Choosing stills…" : "Finished", ""];
    const isBlind = isReady && sheet?.stills.every(({ time }) => !round.frames.at(time));
    board.hidden = byId("board-labels").hidden = !isOpen;
    board.ariaBusy = String(isBusy || (sheet !== null && !isReady));
    board.classList.toggle("waiting", isBusy);
    board.classList.toggle("page", isOpen && sheet instanceof Page);
    byId("board-finished").hidden = isBusy || sheet !== null;
    byId("board-actions").hidden = !sheet;
    byId("board-zoom").hidden = sheet instanceof Page;
    setText(byId("board-question"), question);
    setText(byId("board-hint"), isBlind ? "The video cannot be read here, so these stills cannot be checked." : hint);
  });
  mountWishes(editor, round);
  mountDigits(editor, round);
  sharePlayer(editor, round);
  return mountStills(editor, round);
}

/** @param {Strip | Page} sheet @returns {[question: string, hint: string]} */
function wordsFor(sheet) {
  const { labels, level, stills, taxonomy } = sheet;
  const name = (/** @type {number | null} */ label) => (label === null ? "the gap" : taxonomy.name(label, level));
  if (sheet instanceof Page)
    return [
      `Are these all ${name(stills[0].label)}?`,
      "Select those that are not, and press the digit of their label. Then accept the page.",
    ];
  const { changes } = sheet;
  const [first, last] = [stills[0].time, stills[stills.length - 1].time];
  const reach = `${count(stills.length, "still")} over ${duration(last - first)}, from ${clockTime(first)}.`;
  if (sheet instanceof CloseUp)
    return [`Which is the first frame of ${name(labels[changes[0]])}?`, `${reach} Click it.`];
  const relabel = "To give a label from some still onwards, point at it and press the digit.";
  if (labels.includes(null)) return [`Which ${taxonomy.levels[level].toLowerCase()} is this?`, `${reach} ${relabel}`];
  if (!changes.length) return [`Is all of this ${name(labels[0])}?`, `${reach} ${relabel}`];
  if (changes.length > 1)
    return ["Does each label begin at the right still?", `${reach} A click moves the nearest change. ${relabel}`];
  return [`Where does ${name(labels[changes[0]])} begin?`, `${reach} Click its first still, or accept. ${relabel}`];
}

/** The buttons with which a person overrules the server's choice of screen. @param {Editor} editor @param {Round} round */
function mountWishes({ taxonomy }, round) {
  /** @type {[string, Round["wish"]][]} */
  const wishes = [["Automatic", round.wish]];
  for (const [level, name] of taxonomy.levels.entries())
    wishes.push([taxonomy.finest ? `${name} tour` : "Tour", { screen: "tour", level }]);
  wishes.push(["Grid", { screen: "grid" }]);
  const buttons = wishes.map(([name, wish]) => button(name, () => round.isBusy || attempt(() => round.choose(wish))));
  fill(byId("board-wishes"), ...buttons);
  renderOn([round.changed], () => {
    buttons.forEach((each, index) => (each.ariaPressed = String(wishes[index][1] === round.wish)));
  });
}

/** @param {Editor} editor @param {Round} round */
function mountDigits({ taxonomy }, round) {
  let shown = "";
  renderOn([round.changed], () => {
    const { sheet } = round;
    const wanted = JSON.stringify([sheet?.digits, sheet?.level, sheet instanceof Page]);
    byId("board-digits").classList.toggle("names-only", sheet instanceof Page);
    if (wanted === shown) return;
    shown = wanted;
    const choices = sheet?.digits.map((label, index) =>
      el(
        "button",
        { className: "choice", onclick: () => give(label) },
        el("kbd", {}, String(index + 1)),
        labelView(taxonomy, label, sheet.level),
      ),
    );
    fill(byId("board-digits"), ...(choices ?? []));
  });

  /** @param {number} label */
  function give(label) {
    if (round.isBusy) return;
    round.sheet?.give(label);
    round.revise();
  }
}

/** The video shows over the board while it plays, and is left at the still that was pointed at. @param {Editor} editor @param {Round} round */
function sharePlayer({ clock, player, selection, viewport }, round) {
  const workspace = byId("board").parentElement;
  let wasOpen = false;
  let { sheet } = round;
  let { time } = player;
  let view = { start: 0, end: clock.duration };

  round.changed.listen(() => {
    const isTurning = wasOpen !== round.isOpen;
    wasOpen = round.isOpen;
    if (isTurning || sheet !== round.sheet) player.pause();
    sheet = round.sheet;
    if (!isTurning) return;
    workspace?.classList.toggle("checking", round.isOpen);
    workspace?.querySelector(".timeline")?.toggleAttribute("inert", round.isOpen);
    selection.clear();
    // Stills come from all over the case. The person's own zoom comes back afterwards.
    const wanted = round.isOpen ? { start: 0, end: clock.duration } : view;
    view = { start: viewport.start, end: viewport.end };
    viewport.show(wanted.start, lengthOf(wanted));
    const wasSought = !player.loop && player.time !== time;
    player.setLoop(null);
    const still = sheet?.stills[sheet.cursor ?? 0];
    if (!round.isOpen && still && !wasSought) player.seek(still.time);
  });

  player.changed.listen(() => {
    workspace?.classList.toggle("playing", player.playing);
    // Something else on the page, such as the list before Submit, wants the video seen.
    if (round.isOpen && !player.loop && player.time !== time) round.close();
    time = player.time;
  });
}
