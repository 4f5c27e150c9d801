/** The operative note on a case's report. */
import { watchEditing } from "./editing.js";
import { watchLeaving } from "./leaving.js";

const note = document.getElementById("note");
if (note) {
  watchEditing(note);
  watchLeaving(note);
}

// Browsers print a page's title, and the case's name must stay off paper.
const title = document.title;
addEventListener("beforeprint", () => (document.title = "Report"));
addEventListener("afterprint", () => (document.title = title));
