/** What keys and buttons do on the board of stills. */

import { clamp } from "../model/spans.js";
import { pickLabel } from "../panels/picker.js";
import { count } from "../ui/format.js";
import { CloseUp } from "./close-up.js";
import { Page, Strip } from "./sheet.js";

/** @import { Editor } from "../editor.js" */
/** @import { Command } from "../ui/controls.js" */
/** @import { Round } from "./round.js" */

const KEPT_ON_THE_BOARD = ["undo", "redo", "save", "help"];

/**
 * Adds the board's commands. While it is open they have the keys, and the others rest.
 * @param {Editor} editor @param {Round} round @param {() => number} columns of the board
 * @param {Record<string, Command[]>} groups by heading @returns {Record<string, Command[]>}
 */
export function withBoardCommands(editor, round, columns, groups) {
  /** @param {Command} command @returns {Command} */
  const resting = (command) =>
    KEPT_ON_THE_BOARD.includes(command.id)
      ? command
      : { ...command, enabled: () => !round.isOpen && (command.enabled?.() ?? true) };
  const others = Object.entries(groups).map(([heading, group]) => [heading, group.map(resting)]);
  return { "Checking stills": boardCommands(editor, round, columns), ...Object.fromEntries(others) };
}

/** @param {Editor} editor @param {Round} round @param {() => number} columns @returns {Command[]} */
function boardCommands(editor, round, columns) {
  const { clock, player } = editor;
  const isLive = () => round.isOpen && !round.isBusy;
  const isOnPage = () => isLive() && round.sheet instanceof Page;
  const hasSheet = () => isLive() && round.sheet !== null;
  const hasTargets = () => isLive() && Boolean(round.sheet?.targets.length);

  /** @param {(sheet: Strip | Page, key: string) => unknown} change */
  const onSheet =
    (change) =>
    async (key = "") => {
      if (!round.sheet) return;
      await change(round.sheet, key);
      round.revise();
    };

  /** @param {Strip | Page} sheet @param {string} key */
  function move(sheet, key) {
    const step = { "←": -1, "→": 1, "↑": -columns(), "↓": columns() }[key.slice(-1)] ?? 0;
    const last = sheet.stills.length - (sheet instanceof Strip && sheet.changes.length ? 0 : 1);
    const from = sheet.cursor;
    sheet.cursor = from === null ? 0 : clamp(from + step, 0, last);
    if (sheet instanceof Page && key.startsWith("Shift")) sheet.selectRun(sheet.cursor, from ?? 0);
  }

  function play() {
    const { sheet } = round;
    const still = sheet?.stills[Math.min(sheet.cursor ?? 0, sheet.stills.length - 1)];
    if (player.playing) player.pause();
    else if (still) player.setLoop(still.stretch);
  }

  function escape() {
    if (player.playing) return player.pause();
    if (!(round.sheet instanceof Page && round.sheet.selected.size)) return round.leave();
    round.sheet.selected.clear();
    round.revise();
  }

  const arrows = ["←", "↑", "↓", "→"];
  return [
    {
      id: "check",
      title: "Check the labels by stills",
      keys: ["G"],
      enabled: () =>
        editor.isEditable &&
        !(round.isOpen && (round.isBusy || round.sheet)) &&
        clock.parts.some((part) => part.video_url),
      run: () => round.open(),
    },
    {
      id: "board-accept",
      title: "Accept the stills and go on",
      keys: ["Enter", "C"],
      enabled: () => round.isOpen && round.isReady,
      run: () => round.accept(),
    },
    { id: "board-move", title: "Point at a still", keys: arrows, repeats: true, enabled: hasSheet, run: onSheet(move) },
    {
      id: "board-mark",
      title: "Begin the new label here, or select the still",
      keys: ["X", "B"],
      enabled: hasSheet,
      run: onSheet((sheet) =>
        sheet instanceof Page ? sheet.toggle(sheet.cursor ?? 0) : round.beginAt(sheet.cursor ?? 0),
      ),
    },
    {
      id: "board-extend",
      title: "Select a run of stills",
      keys: arrows.map((arrow) => `Shift+${arrow}`),
      repeats: true,
      enabled: isOnPage,
      run: onSheet(move),
    },
    {
      id: "board-all",
      title: "Select every still",
      keys: ["Ctrl+A"],
      enabled: isOnPage,
      run: onSheet((sheet) => sheet instanceof Page && sheet.selectRun(0, sheet.stills.length - 1)),
    },
    {
      id: "board-digit",
      title: "Give that label",
      keys: [..."123456789"],
      enabled: hasTargets,
      run: onSheet((sheet, key) => sheet.digits[Number(key) - 1] && sheet.give(sheet.digits[Number(key) - 1])),
    },
    { id: "board-pick", title: "Give another label", keys: ["/"], enabled: hasTargets, run: () => pick(editor, round) },
    { id: "board-play", title: "Play the video at the still", keys: ["Space"], enabled: hasSheet, run: play },
    {
      id: "board-zoom",
      title: "Zoom in to single frames",
      keys: ["Z"],
      enabled() {
        const { sheet } = round;
        return (
          isLive() &&
          sheet instanceof Strip &&
          !(sheet instanceof CloseUp) &&
          !sheet.canUndo &&
          sheet.changes.length > 0
        );
      },
      run: () => round.zoom(),
    },
    {
      id: "board-undo",
      title: "Take back a label on this screen",
      keys: ["Ctrl+Z"],
      enabled: () => isLive() && Boolean(round.sheet?.canUndo),
      run: onSheet((sheet) => sheet.undo()),
    },
    { id: "board-leave", title: "Back to the video", keys: ["Esc"], enabled: () => round.isOpen, run: escape },
  ];
}

/** Offers every label for the stills that a digit would relabel. @param {Editor} editor @param {Round} round */
export function pick(editor, round) {
  return editor.whileChoosing(async () => {
    const { sheet } = round;
    if (!sheet?.targets.length) return;
    const { cursor, labels, level, targets } = sheet;
    const title = `${editor.taxonomy.levels[level]} for ${count(targets.length, "still")}`;
    const choice = await pickLabel(editor.taxonomy, { title, level, present: labels[targets[0]] }, Promise.resolve([]));
    if (!choice) return;
    sheet.cursor = cursor;
    sheet.give(choice.label.id, targets.length === 1);
    round.revise();
  });
}
