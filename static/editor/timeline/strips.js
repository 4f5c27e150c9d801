/** The thumbnails, confidence and surprises. Each has its own canvas, so that an edit need not draw them again. */

import { DOUBTFUL } from "../model/pace.js";
import { clamp, overlapping } from "../model/spans.js";
import { byId, renderOn } from "../ui/dom.js";
import { Surface, THEME } from "./surface.js";
import { ThumbnailCache } from "./thumbnails.js";

/** @import { Editor } from "../editor.js" */
/** @import { Observable } from "../model/signal.js" */
/** @import { Row } from "./rows.js" */
/** @import { Viewport } from "./viewport.js" */

const SURE_COLOUR = "#465262";
/** A part narrower than this has no room for a picture. It also bounds the number of tiles in view. */
const NARROWEST_TILE = 16;

/** @param {Editor} editor @param {Observable<Row[]>} rows */
export function mountFilmstrip({ clock, refreshed, viewport }, rows) {
  const surface = new Surface(byId("thumbnails", HTMLCanvasElement));
  const cache = new ThumbnailCache();
  const render = renderOn([rows, viewport.changed, refreshed], async () => {
    const height = begin(surface, rows.value, "thumbnails", viewport);
    if (!height) return;
    const tiles = overlapping(clock.parts, viewport).flatMap((part) => tilesOf(part, height, viewport));
    for (const tile of tiles) {
      const bitmap = cache.get(tile);
      if (!bitmap) continue;
      // A tile that its part's end cuts short shows the middle of the picture.
      const shown = (tile.width * bitmap.height) / height;
      const source = /** @type {const} */ ([(bitmap.width - shown) / 2, 0, shown, bitmap.height]);
      surface.context.drawImage(bitmap, ...source, Math.round(tile.left), 0, tile.width - 1, height);
    }
    if (await cache.loadSome(tiles)) render();
  });
  refreshed.listen(() => cache.forgetFailures());
}

/**
 * Tiles are counted from the start of the part, so that they slide with a pan.
 * @param {PlacedPart} part @param {number} height @param {Viewport} viewport
 */
function tilesOf(part, height, viewport) {
  const sheet = part.thumbnails;
  const [origin, end] = [viewport.x(part.start), viewport.x(part.end)];
  if (!sheet || end - origin < NARROWEST_TILE) return [];
  const width = Math.round((sheet.width * height) / sheet.height);
  const picturesPerPixel = viewport.timePerPixel / sheet.interval_us;
  // Rounding to a power of two lets a zoom keep the pictures that it already has.
  const stride = 2 ** Math.max(0, Math.floor(Math.log2(width * picturesPerPixel)) - 1);
  const first = origin + Math.max(0, Math.floor(-origin / width)) * width;
  const tiles = [];
  for (let left = first; left < Math.min(end, viewport.width); left += width) {
    const room = Math.min(width, end - left);
    const picture = Math.round(((left + room / 2 - origin) * picturesPerPixel) / stride) * stride;
    tiles.push({ sheet, index: clamp(picture, 0, sheet.count - 1), left, width: room });
  }
  return tiles;
}

/** @param {Editor} editor @param {Observable<Row[]>} rows */
export function mountConfidence(editor, rows) {
  const { confidence, copy, viewport } = editor;
  const surface = new Surface(byId("confidence", HTMLCanvasElement));
  const confidenceAt = (/** @type {number} */ x) => editor.confidenceAt(viewport.timeAt(x));

  const render = renderOn([rows, viewport.changed, confidence], () => {
    const full = begin(surface, rows.value, "confidence", viewport);
    for (let x = 0; full && x < viewport.width; x += 2) {
      const value = Math.min(confidenceAt(x) ?? Infinity, confidenceAt(x + 1) ?? Infinity);
      if (value === Infinity) continue;
      const height = Math.max(1, Math.round(value * (full - 4)));
      surface.box(value < DOUBTFUL ? THEME.warn : SURE_COLOUR, x, 2, { top: full - 1 - height, height });
    }
  });
  copy.changed.listen(() => confidence.value.length || render());
}

/** @param {Editor} editor @param {Observable<Row[]>} rows */
export function mountSurprises({ surprises, viewport }, rows) {
  const surface = new Surface(byId("surprises", HTMLCanvasElement));
  renderOn([rows, viewport.changed, surprises], () => {
    const band = { top: 3, height: begin(surface, rows.value, "surprise", viewport) - 5 };
    surface.eachVisible(surprises.value ?? [], (_, left, width) =>
      surface.box(THEME.bad, left, Math.max(width, 3), band),
    );
  });
}

/**
 * Lays the surface over its row and clears it.
 * @param {Surface} surface @param {Row[]} rows @param {Row["kind"]} kind @param {Viewport} viewport
 * @returns {number} its height, which is 0 when there is no such row
 */
function begin(surface, rows, kind, viewport) {
  const { top = 0, height = 0 } = rows.find((row) => row.kind === kind) ?? {};
  Object.assign(surface.context.canvas.style, { top: `${top}px`, height: `${height}px` });
  surface.begin(viewport, viewport.width, height);
  return height;
}
