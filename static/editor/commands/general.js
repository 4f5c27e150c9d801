/** Undo, saving, comments, links and help. */

import { byId } from "../ui/dom.js";
import { flash } from "../ui/notices.js";

/** @import { Editor } from "../editor.js" */
/** @import { Labelling } from "../labelling.js" */
/** @import { Command } from "../ui/controls.js" */

/** @type {Command} */
export const helpCommand = {
  id: "help",
  title: "Keyboard shortcuts",
  keys: ["?"],
  run: () => byId("help", HTMLDialogElement).showModal(),
};

/**
 * @param {Editor} editor @param {Labelling} labelling @param {import("../sync/autosave.js").Autosave} autosave
 * @param {() => void} startComment @returns {Command[]}
 */
export function generalCommands(editor, labelling, autosave, startComment) {
  const { copy, player, sight } = editor;

  function save() {
    sight.record();
    return autosave.save();
  }

  async function copyLink() {
    const link = editor.linkTo(player.cut);
    history.replaceState(null, "", link);
    // Browsers keep the clipboard from pages served over plain HTTP.
    const copied = await navigator.clipboard?.writeText(link).then(
      () => true,
      () => false,
    );
    flash(copied ? "Copied a link to this moment." : "The address bar now holds a link to this moment.");
  }

  return [
    {
      id: "undo",
      title: "Undo",
      keys: ["Ctrl+Z"],
      repeats: true,
      enabled: () => editor.isEditable && copy.canUndo,
      run: () => labelling.travel("undo"),
    },
    {
      id: "redo",
      title: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      repeats: true,
      enabled: () => editor.isEditable && copy.canRedo,
      run: () => labelling.travel("redo"),
    },
    { id: "save", title: "Save now", keys: ["Ctrl+S"], run: save },
    { id: "comment", title: "Comment on this moment or range", keys: ["T"], run: startComment },
    { id: "link", title: "Copy a link to this moment", keys: ["U"], run: copyLink },
    helpCommand,
  ];
}
