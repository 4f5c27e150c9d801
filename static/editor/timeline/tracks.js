/** Keeps the timeline's canvas, row names and playhead up to date. */

import { Observable } from "../model/signal.js";
import { SECOND, contains } from "../model/spans.js";
import { button, byId, el, fill, renderOn } from "../ui/dom.js";
import { clockTime } from "../ui/format.js";
import { Painter } from "./painter.js";
import { bottomOf, isActive, layOutRows } from "./rows.js";

/** @import { Editor } from "../editor.js" */
/** @import { Row } from "./rows.js" */

/** @param {Editor} editor @returns {Observable<Row[]>} */
export function mountTracks(editor) {
  const { player, selection, viewport } = editor;
  const tracks = byId("tracks");
  const rows = new Observable(layOutRows(editor));
  const painter = new Painter(editor, byId("lanes", HTMLCanvasElement));

  for (const signal of [editor.comparison, editor.conflict, editor.sketch, editor.refreshed]) {
    signal.listen(() => {
      const wanted = layOutRows(editor);
      if (JSON.stringify(wanted) !== JSON.stringify(rows.value)) rows.value = wanted;
    });
  }
  mountGutter(editor, rows);
  viewport.resize(tracks.clientWidth);
  new ResizeObserver(() => viewport.resize(tracks.clientWidth)).observe(tracks);

  const repaint = renderOn([editor.sight.changed, selection.changed, editor.dragged], () => painter.paint(rows.value));
  function repaintAll() {
    painter.forget();
    repaint();
  }
  const { begun, commentMarks, comparison, conflict, detected, sketch } = editor;
  for (const signal of [rows, viewport.changed, comparison, conflict, sketch, commentMarks, detected, begun])
    signal.listen(repaintAll);
  let { loop } = player;
  player.changed.listen(() => {
    if (player.loop !== loop || begun.value.size) repaintAll();
    loop = player.loop;
  });
  mountPlayhead(editor);
  return rows;
}

/** @param {Editor} editor @param {Observable<Row[]>} rows */
function mountGutter({ eventTypes, selection }, rows) {
  const gutter = byId("gutter");

  /** @param {Row} row */
  function nameOf({ kind, index, name }) {
    if (kind === "lane") return button(name, () => selection.setLevel(index));
    const type = kind === "events" && eventTypes.byId.get(index);
    if (!type) return el("div", {}, name);
    const lane = button(el("span", {}, name), () => selection.setLayer(index), { className: "events" });
    if (type.key) lane.append(el("kbd", { ariaHidden: "true" }, type.key.replace("Shift+", "⇧")));
    return lane;
  }

  function build() {
    byId("tracks").style.height = `${bottomOf(rows.value)}px`;
    fill(
      gutter,
      ...rows.value.map((row) => {
        const name = nameOf(row);
        name.title = row.name;
        name.style.height = name.style.lineHeight = `${row.height}px`;
        return name;
      }),
    );
  }

  rows.listen(build);
  build();
  renderOn([rows, selection.changed], () => {
    rows.value.forEach((row, index) => {
      const [name, pressed] = [gutter.children[index], String(isActive(row, selection))];
      if (!(name instanceof HTMLButtonElement) || name.ariaPressed === pressed) return;
      if (name.ariaPressed === "false") name.scrollIntoView({ block: "nearest" });
      name.ariaPressed = pressed;
    });
  });
}

/** An element of its own, so that playback repaints no lanes. @param {Editor} editor */
function mountPlayhead({ clock, player, viewport }) {
  const [tracks, playhead] = [byId("tracks"), byId("playhead")];
  let previous = player.time;

  function place() {
    playhead.hidden = !contains(viewport, player.time);
    playhead.style.translate = `${Math.round(viewport.x(player.time))}px`;
  }

  function announce() {
    tracks.ariaValueNow = String(player.time / SECOND);
    tracks.ariaValueText = clockTime(player.time);
  }

  player.changed.listen(() => {
    // Someone who has panned away during playback is looking at something else, and is left there.
    const isWatched = !player.playing || contains(viewport, previous);
    if (isWatched && player.time !== previous) viewport.reveal(player.time, 0.5 - 0.45 * player.direction);
    previous = player.time;
    place();
    if (!player.playing) announce();
  });
  viewport.changed.listen(place);
  tracks.ariaValueMax = String(clock.duration / SECOND);
  announce();
}
