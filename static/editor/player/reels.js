/** Which file shows a moment: its part's video, or a piece that the server converts while that is being prepared. */

/** @typedef {Span & { part: PlacedPart, url: string | null, isPiece: boolean }} Reel whose own clock starts at `start` */

/** @param {import("../model/clock.js").Clock} clock @param {number} time @returns {Reel} */
export function reelAt(clock, time) {
  const part = clock.partAt(time);
  const { piece_us: length, video_url: url } = part;
  if (!length) return { part, url, isPiece: false, start: part.start, end: part.end };
  // A piece begins with a frame, whose start has been rounded.
  const number = Math.floor((clock.frameAt(time).start - part.start + 1) / length);
  const [start, end] = [number, number + 1].map((each) => part.start + each * length);
  return {
    part,
    url: `${url}?piece=${number}`,
    isPiece: true,
    start: clock.nearestCut(start),
    end: end < part.end ? clock.nearestCut(end) : part.end,
  };
}
