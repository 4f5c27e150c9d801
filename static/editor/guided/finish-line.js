/** How much is probably still wrong, and who says so. */

import { PlaceCount } from "../model/places.js";
import { SECOND, totalLength } from "../model/spans.js";
import { byId, renderOn, setText } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { notify } from "../ui/notices.js";

/** @import { Editor } from "../editor.js" */

const FEW_CASES = 3;
const NO_BREAK = "\u00a0";

/** @param {Editor} editor @param {import("../sync/guidance.js").Guidance} guidance */
export function mountFinishLine(editor, { finish }) {
  const { clock, copy } = editor;
  const meter = byId("finish-meter", HTMLProgressElement);
  const placeCount = new PlaceCount();
  let most = 1;

  renderOn([finish], () => {
    byId("finish").hidden = !finish.value;
    if (!finish.value) return;
    const { done, places, wrong } = finish.value;
    const isBlank = totalLength(copy.timeline.segments) === 0;
    const named = isBlank ? 0 : placeCount.toShow(places.length, wrong);
    const where = named ? `, ${`in ${count(named, "place")}`.replaceAll(" ", NO_BREAK)}` : "";
    most = Math.max(most, wrong);
    meter.value = done ? 1 : 1 - wrong / most;
    byId("finish").classList.toggle("done", done);
    setText(byId("finish-title"), isBlank ? "Still to label" : "Probably still wrong");
    setText(byId("finish-estimate"), isBlank ? roughly(clock.duration) : roughly(wrong) + where);
    setText(byId("finish-verdict"), done ? "More questions will not help." : "");
    setText(byId("check-verb"), done ? "Check more anyway" : isBlank ? "Label by stills" : "Check by stills");
  });
  editor.refreshed.listen(() => introduceModel(editor));
  introduceModel(editor);
}

/** An estimate deserves no more digits than this. @param {number} length */
function roughly(length) {
  const seconds = Math.round(length / SECOND);
  if (seconds < 1) return "Under 1 s";
  if (seconds < 20) return `About ${seconds} s`;
  if (seconds < 120) return `About ${5 * Math.round(seconds / 5)} s`;
  return `About ${seconds < 300 ? Math.round(seconds / 30) / 2 : Math.round(seconds / 60)} min`;
}

/** @param {Editor} editor */
function introduceModel({ workspace }) {
  const text = byId("model-experience");
  if (!workspace.guidance) return setText(text, "No model has labelled this case. Your own labels spread instead.");
  const { model, cases, unfamiliar } = workspace.guidance;
  const seen = cases ? `learned from ${count(cases, "case")}` : "was trained on another site";
  const introduction = `${model} ${seen}.${cases && cases < FEW_CASES ? " Expect many mistakes." : ""}`;
  if (introduction === text.textContent) return;
  setText(text, introduction);
  const warning = "This recording is unlike those that the model learned from. Check its labels with extra care.";
  if (unfamiliar) notify("unfamiliar", warning, { tone: "warning" });
}
