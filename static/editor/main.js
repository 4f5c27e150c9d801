/** Puts the case page together. */

import { mountForecast } from "../forecasting/mount.js";
import { checkingCommands } from "./commands/checking.js";
import { boundaryCommands, eventCommands, labelCommands } from "./commands/editing.js";
import { generalCommands } from "./commands/general.js";
import { navigationCommands } from "./commands/moving.js";
import { playbackCommands } from "./commands/playing.js";
import { Editor } from "./editor.js";
import { mountBoard } from "./guided/board.js";
import { withBoardCommands } from "./guided/commands.js";
import { mountFinishLine } from "./guided/finish-line.js";
import { Round } from "./guided/round.js";
import { mountTicks } from "./guided/ticks.js";
import { Labelling } from "./labelling.js";
import { Marking } from "./marking.js";
import { playable } from "./model/events.js";
import { SECOND } from "./model/spans.js";
import { mountComments } from "./panels/comments.js";
import { mountEventSummary } from "./panels/event-summary.js";
import { mountHistory } from "./panels/history.js";
import { mountInspector } from "./panels/inspector.js";
import { mountReview } from "./panels/review.js";
import { mountSaving } from "./panels/saving.js";
import { mountSegments } from "./panels/segments.js";
import { Settling } from "./panels/settling.js";
import { mountTransport } from "./player/transport.js";
import { Playthrough } from "./playthrough.js";
import { Autosave } from "./sync/autosave.js";
import { recordEditingTime } from "./sync/editing-time.js";
import { Guidance } from "./sync/guidance.js";
import { keepPlace } from "./sync/place.js";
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
const round = new Round(editor, guidance);
const marking = new Marking(editor);
const labelling = new Labelling(editor, guidance, marking);
const playthrough = new Playthrough(editor, guidance);
const settling = new Settling(editor, marking);
const tab = mountTabs();

const rows = mountTracks(editor);
mountFilmstrip(editor, rows);
mountConfidence(editor, rows);
mountSurprises(editor, rows);
mountGestures(editor, rows, marking, () => attempt(() => labelling.pick()));
mountOverview(editor);
mountTransport(editor);
mountInspector(editor, labelling, guidance);
mountFinishLine(editor, guidance);
mountTicks(editor, round);
const columns = mountBoard(editor, round);
mountSegments(editor);
mountSaving(editor, autosave);
const refresh = watchCase(editor, autosave);
mountReview(editor, autosave, tab, refresh, playthrough, settling, compareReadings);
mountEventSummary(editor, tab);
mountForecast(editor, autosave, tab, refresh);
const startComment = mountComments(editor, tab);
const compare = mountHistory(editor, autosave, tab, refresh, marking, settling);
mountControls(
  withBoardCommands(editor, round, columns, {
    Playback: playbackCommands(editor.player, "selection", () =>
      playable(editor.selection.target, editor.clock.duration),
    ),
    "Moving about": navigationCommands(editor),
    Checking: checkingCommands(editor, labelling, playthrough),
    Labels: labelCommands(editor, labelling),
    Events: eventCommands(editor, labelling),
    Boundaries: boundaryCommands(editor, labelling),
    ...(settling.isDue ? { Settling: settling.commands() } : {}),
    General: generalCommands(editor, labelling, autosave, startComment),
  }),
  [
    round.changed,
    round.frames.changed,
    editor.copy.changed,
    editor.selection.changed,
    editor.player.changed,
    editor.dragged,
    editor.conflict,
    editor.begun,
    editor.snapping,
    playthrough.isOn,
    editor.refreshed,
    settling.isShown,
  ],
);

keepPlace(editor, autosave, tab);
recordEditingTime(editor);
if (editor.isEditable) autosave.recover();
if (query.has("compare")) attempt(() => compare(null, Number(query.get("compare"))));
else if (settling.isDue) attempt(() => compareReadings().then(() => query.has("t") || settling.visitNext(-1)));

function compareReadings() {
  const [a, b] = settling.revisions;
  return compare(a, b);
}
