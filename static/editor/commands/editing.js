/** The commands that change labels, events and boundaries. */

/** @import { Editor } from "../editor.js" */
/** @import { Labelling } from "../labelling.js" */
/** @import { Command } from "../ui/controls.js" */

/** @param {Editor} editor @param {Labelling} labelling @returns {Command[]} */
export function labelCommands(editor, labelling) {
  const { clock, player, selection } = editor;
  const enabled = () => editor.isEditable;
  const inLabels = () => enabled() && !selection.type;
  return [
    {
      id: "label",
      title: "Choose a label, or mark the lane's event",
      keys: ["Enter"],
      enabled,
      run: () => (selection.type ? labelling.markEvent(selection.type) : labelling.pick()),
    },
    {
      id: "suggestion",
      title: "Take that suggestion",
      keys: [..."123456789"],
      enabled: inLabels,
      run: (key) => labelling.takeSuggestion(Number(key) - 1),
    },
    { id: "begin", title: "Begin a new label here", keys: ["B"], enabled: inLabels, run: () => labelling.beginHere() },
    { id: "in", title: "Start a range here", keys: ["I"], run: () => selection.markIn(player.cut) },
    { id: "out", title: "End the range here", keys: ["O"], run: () => selection.markOut(clock.endingAt(player.cut)) },
    {
      id: "clear",
      title: "Clear the range",
      keys: ["Esc"],
      enabled: () => selection.range !== null || selection.inPoint !== null || editor.begun.value.size > 0,
      run: () => labelling.clear(),
    },
    {
      id: "delete",
      title: "Delete the selection",
      keys: ["Delete", "Backspace"],
      enabled: () => enabled() && selection.target.kind !== "gap",
      run: () => labelling.erase(),
    },
  ];
}

/** @param {Editor} editor @param {Labelling} labelling @returns {Command[]} */
export function eventCommands(editor, labelling) {
  const enabled = () => editor.isEditable;
  return [
    ...editor.eventTypes.all.map((type) => ({
      id: `event-${type.id}`,
      title: type.kind === "point" ? `Mark ${type.name}` : `Begin or end ${type.name}`,
      keys: type.key ? [type.key] : [],
      enabled,
      run: () => labelling.markEvent(type),
    })),
    {
      id: "confirm-lane",
      title: "Confirm the whole lane of events",
      keys: ["Shift+C"],
      enabled: () => enabled() && editor.selection.type !== null,
      run: () => labelling.confirmLane(),
    },
  ];
}

/** @param {Editor} editor @param {Labelling} labelling @returns {Command[]} */
export function boundaryCommands(editor, labelling) {
  const { selection, snapping, taxonomy } = editor;
  const enabled = () => editor.isEditable;
  const withoutRange = () => enabled() && selection.range === null && selection.type?.kind !== "point";
  const onSegment = () =>
    enabled() &&
    selection.target.kind === "span" &&
    (selection.type ? selection.type.kind === "range" : selection.level === taxonomy.finest);
  return [
    {
      id: "split",
      title: "Split at the playhead",
      keys: ["S"],
      enabled: () => enabled() && !selection.type && selection.target.kind !== "gap",
      run: () => labelling.split(),
    },
    {
      id: "merge-previous",
      title: "Merge into the previous segment",
      keys: ["M"],
      enabled: onSegment,
      run: () => labelling.mergeInto(-1),
    },
    {
      id: "merge-next",
      title: "Merge into the next segment",
      keys: ["Shift+M"],
      enabled: onSegment,
      run: () => labelling.mergeInto(1),
    },
    {
      id: "trim-start",
      title: "Move the start to the playhead",
      keys: ["["],
      enabled: withoutRange,
      run: () => labelling.trim("start"),
    },
    {
      id: "trim-end",
      title: "Move the end to the playhead",
      keys: ["]"],
      enabled: withoutRange,
      run: () => labelling.trim("end"),
    },
    {
      id: "nudge-earlier",
      title: "Nearest boundary a frame earlier",
      keys: ["<"],
      repeats: true,
      enabled,
      run: () => labelling.nudge(-1),
    },
    {
      id: "nudge-later",
      title: "Nearest boundary a frame later",
      keys: [">"],
      repeats: true,
      enabled,
      run: () => labelling.nudge(1),
    },
    {
      id: "snap",
      title: "Snap while dragging",
      keys: ["N"],
      run: () => (snapping.value = !snapping.value),
      pressed: () => snapping.value,
    },
  ];
}
