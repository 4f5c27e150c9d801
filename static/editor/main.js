/** Puts the case page together. */

import { mountForecast } from "../forecasting/mount.js";
import * as commands from "./commands.js";
import { Editor } from "./editor.js";
import { Labelling } from "./labelling.js";
import { Marking } from "./marking.js";
import { SECOND } from "./model/spans.js";
import { mountComments } from "./panels/comments.js";
import { mountEventSummary } from "./panels/event-summary.js";
import { mountHistory } from "./panels/history.js";
import { mountInspector } from "./panels/inspector.js";
import { mountReview } from "./panels/review.js";
import { mountSaving } from "./panels/saving.js";
import { mountSegments } from "./panels/segments.js";
import { mountTransport } from "./player/transport.js";
import { Autosave } from "./sync/autosave.js";
import { recordEditingTime } from "./sync/editing-time.js";
import { Guidance } from "./sync/guidance.js";
import { watchCase } from "./sync/refresh.js";
import { reportWatching } from "./sync/watching.js";
import { mountGestures } from "./timeline/gestures.js";
import { mountOverview } from "./timeline/overview.js";
import { mountConfidence, mountFilmstrip, mountSurprises } from "./timeline/strips.js";
import { mountTracks } from "./timeline/tracks.js";
import { mountControls } from "./ui/controls.js";
import { byId } from "./ui/dom.js";
import { attempt } from "./ui/notices.js";
import { mountTabs } from "./ui/tabs.js";

const query = new URLSearchParams(location.search);
const editor = new Editor(JSON.parse(byId("workspace").textContent ?? ""));
editor.player.seek((Number(query.get("t")) || 0) * SECOND);

const autosave = new Autosave(editor, reportWatching(editor));
const guidance = new Guidance(editor);
const marking = new Marking(editor);
const labelling = new Labelling(editor, guidance, marking);
const tab = mountTabs();

const rows = mountTracks(editor);
mountFilmstrip(editor, rows);
mountConfidence(editor, rows);
mountSurprises(editor, rows);
mountGestures(editor, rows, marking, () => attempt(() => labelling.pick()));
mountOverview(editor);
mountTransport(editor);
mountInspector(editor, labelling, guidance);
mountSegments(editor);
mountSaving(editor, autosave);
const refresh = watchCase(editor, autosave);
mountReview(editor, autosave, tab, refresh);
mountEventSummary(editor, tab);
mountForecast(editor, autosave, tab);
const startComment = mountComments(editor, tab);
const compareWith = mountHistory(editor, autosave, tab, refresh, marking);
mountControls(
  {
    Playback: commands.playbackCommands(editor),
    "Moving about": commands.navigationCommands(editor),
    Labels: commands.labelCommands(editor, labelling, guidance),
    Events: commands.eventCommands(editor, labelling),
    Boundaries: commands.boundaryCommands(editor, labelling),
    General: commands.generalCommands(editor, labelling, autosave, startComment),
  },
  [
    editor.copy.changed,
    editor.selection.changed,
    editor.player.changed,
    editor.dragged,
    editor.conflict,
    editor.begun,
    editor.snapping,
    editor.refreshed,
  ],
);

recordEditingTime(editor);
autosave.recover();
if (query.has("compare")) attempt(() => compareWith(Number(query.get("compare"))));
