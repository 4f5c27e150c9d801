/** Tells a reviewer what each lane of events holds, and how much of the case anyone has looked at for it. */

import { totalLength } from "../model/spans.js";
import { button, byId, el, fill, renderOn } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { eventView } from "./labels.js";

/** @param {import("../editor.js").Editor} editor @param {import("../model/signal.js").Observable<string>} tab */
export function mountEventSummary(editor, tab) {
  const { clock, copy, detected, eventTypes } = editor;

  /** @param {EventType} type */
  function row(type) {
    const { segments: events, touched } = editor.layer(type.id);
    const suggested = events.filter(({ confidence }) => confidence !== null);
    const visit = () => editor.visit({ ...suggested[0], layer: type.id });
    const title = `Go to the first unconfirmed ${type.name}`;
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, eventView(type)),
      el("td", {}, String(events.length - suggested.length)),
      el("td", {}, suggested.length ? button(String(suggested.length), visit, { className: "link", title }) : "0"),
      el("td", {}, percent(totalLength(touched) / clock.duration)),
    );
  }

  renderOn([copy.changed, detected, tab], () => {
    if (tab.value === "review") fill(byId("event-summary"), ...eventTypes.all.map(row));
  });
}
