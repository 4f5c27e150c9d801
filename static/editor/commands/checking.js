/** The commands that check labels, and lead to what is still to be checked. */

/** @import { Editor } from "../editor.js" */
/** @import { Labelling } from "../labelling.js" */
/** @import { Command } from "../ui/controls.js" */

/**
 * @param {Editor} editor @param {Labelling} labelling @param {import("../playthrough.js").Playthrough} playthrough
 * @returns {Command[]}
 */
export function checkingCommands(editor, labelling, playthrough) {
  function confirm() {
    const { target, type } = editor.selection;
    labelling.confirm();
    if (!type) playthrough.moveOn(target);
  }

  return [
    {
      id: "watch",
      title: "Review by watching, or stop",
      keys: ["W"],
      run: () => playthrough.toggle(),
      pressed: () => playthrough.isOn.value,
    },
    {
      id: "confirm",
      title: "Confirm what you have seen of the selection, and move on",
      keys: ["C"],
      enabled: () => editor.isEditable,
      run: confirm,
    },
    { id: "unchecked", title: "Next unchecked stretch", keys: ["V"], run: () => playthrough.visitUnchecked(1) },
    {
      id: "unchecked-back",
      title: "Previous unchecked stretch",
      keys: ["Shift+V"],
      run: () => playthrough.visitUnchecked(-1),
    },
    { id: "doubtful", title: "Next doubtful stretch", keys: ["Q"], run: () => playthrough.visitDoubtful(1) },
    {
      id: "doubtful-back",
      title: "Previous doubtful stretch",
      keys: ["Shift+Q"],
      run: () => playthrough.visitDoubtful(-1),
    },
  ];
}
