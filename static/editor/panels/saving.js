/** Shows whether the work is saved, says what to do when it is not, and saves before an export. */

import { button, byId, el, renderOn, setText } from "../ui/dom.js";
import { attempt, dismiss, notify } from "../ui/notices.js";

/** @import { Autosave } from "../sync/autosave.js" */

const CAPTIONS = {
  saved: "Saved",
  unsaved: "Edited",
  saving: "Saving…",
  offline: "Offline",
  "signed-out": "Signed out",
  refused: "Not saved",
  conflict: "Conflict",
};

/** @param {import("../editor.js").Editor} editor @param {Autosave} autosave */
export function mountSaving(editor, autosave) {
  const indicator = byId("save-state");

  // At once, not at the next frame: it must never say "Saved" about an edit that is not.
  function show() {
    const state = editor.conflict.value ? "conflict" : autosave.state.value;
    indicator.dataset.state = state;
    setText(indicator, CAPTIONS[state]);
  }

  for (const signal of [autosave.state, editor.conflict]) signal.listen(show);
  show();
  renderOn([autosave.state], () => explain(autosave, editor.workspace.me));

  const menu = byId("export", HTMLDetailsElement);
  renderOn([editor.copy.changed, autosave.rebased], () => {
    menu.hidden = (!autosave.revision && !autosave.isDirty) || editor.review.value.status === "blind";
  });
  for (const link of menu.querySelectorAll("a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      menu.open = false;
      attempt(() => autosave.savedRevision().then(() => el("a", { href: link.href, download: "" }).click()));
    });
  }
}

/** @param {Autosave} autosave @param {Person} me */
function explain(autosave, me) {
  const safety = autosave.isDraftSafe
    ? "Your edits are kept in this browser."
    : "This browser cannot store your edits, so keep this tab open.";
  switch (autosave.state.value) {
    case "offline":
      return notify("saving", `${autosave.problem} ${safety} Saving resumes by itself.`, { tone: "warning" });
    case "signed-out": {
      const href = `/accounts/login/?next=${encodeURIComponent(location.pathname)}`;
      const action = el("a", { className: "button", href, target: "_blank" }, "Sign in");
      return notify("saving", `You are no longer signed in as ${me.name}. ${safety}`, { tone: "warning", action });
    }
    case "refused":
      return notify("saving", `${autosave.problem} ${safety}`, {
        tone: "error",
        action: button("Reload", () => autosave.reload()),
      });
    default:
      return dismiss("saving");
  }
}
