// Shapes shared by the editor's JSDoc. Every time is an integer number of microseconds.

// What the editor works in: case time, with the parts laid end to end.

/** Half-open. A list of spans is sorted and free of overlaps unless it says otherwise. */
interface Span {
  start: number;
  end: number;
}
interface Labelled extends Span {
  label: number;
}
interface Segment extends Labelled {
  confidence: number | null;
}
/** Immutable: the labels, or the events of one type. `touched` is what a person has set or confirmed. */
interface Layer {
  segments: Segment[];
  touched: Span[];
}
/** The labels, and by type, the layers of events that hold anything. */
interface Timeline extends Layer {
  events?: Record<number, Layer>;
}
/** A stretch of one layer, which is named by its key. */
interface Place extends Span {
  layer: number;
}
interface PlacedPart extends Part, Span {
  index: number;
}

/** What the next edit applies to: a marked range, or the span or gap under the playhead. */
interface Target extends Place {
  kind: "range" | "span" | "gap";
  level: number;
  label: number | null;
}
/** A valid path down to some level, and the whole label that stands for it. */
interface Choice {
  path: string[];
  label: Label;
  probability?: number;
}
/** Timelines drawn under the lanes, with the stretches where they disagree. */
interface Comparison {
  rows: { name: string; timeline: Timeline }[];
  disputed: Place[];
}

/** A frame on the board, and the video that it stands for. A single frame of a close-up is no sample. */
interface Still {
  time: number;
  label: number | null;
  confidence: number;
  guesses: number[];
  stretch: Span;
  sample?: PartSpan;
}
/** How much time is probably still wrong, where, and whether more questions would help. */
interface Finish {
  wrong: number;
  places: (Span & { wrong: number })[];
  done: boolean;
}

// What the API speaks: times within a part.

interface PartSpan {
  part: number;
  start_us: number;
  end_us: number;
}
interface PartSegment extends PartSpan {
  label: number;
  confidence: number | null;
  /** It starts on a join, and is not the rest of the segment with the same label that ends there. */
  split?: boolean;
}
interface PartCheck extends PartSpan {
  type: number;
}
/** A point ends where it starts. */
interface PartEvent extends PartCheck {
  confidence: number | null;
}
interface WireTimeline {
  segments: PartSegment[];
  touched: PartSpan[];
  events?: PartEvent[];
  event_checks?: PartCheck[];
}

interface Person {
  id: number;
  name: string;
}
interface Label {
  id: number;
  path: string[];
  colours: string[];
  out_of_body: boolean;
  adverse_event: boolean;
  idle: boolean;
}
interface EventType {
  id: number;
  name: string;
  kind: "range" | "point";
  /** Such as "A" or "Shift+A", or nothing. */
  key: string;
  colour: string;
  adverse_event: boolean;
  out_of_body: boolean;
}
interface Thumbnails {
  url: string;
  interval_us: number;
  width: number;
  height: number;
  columns: number;
  count: number;
}
interface Suggestion {
  label: number;
  probability: number;
}
interface ConfidenceCurve {
  part: number;
  interval_us: number;
  values: number[];
}
/** The sample has this label, down to this level. */
interface Answer extends PartSpan {
  label: number;
  level: number;
}
interface WireStill extends PartSpan {
  label: number | null;
  confidence: number;
  guesses: number[];
  stretch?: PartSpan;
}
interface Query {
  answers?: Answer[];
  screen?: "tour" | "grid";
  level?: number;
  fix?: PartSpan[];
  relabel?: boolean;
}
interface Advice extends WireTimeline {
  glances: Answer[];
  confidence: ConfidenceCurve[];
  finish: { wrong_us: number; places: (PartSpan & { wrong_us: number })[]; done: boolean };
  strip: { level: number; stills: WireStill[] } | null;
  page: { level: number; guesses: number[]; tiles: WireStill[] } | null;
  proposed: PartSpan[];
}
interface Job {
  id: number;
  kind: string;
  state: string;
  progress: number;
  message: string;
  sketch: PartSegment[];
}

interface Part {
  id: number;
  name: string;
  duration_us: number;
  frame_rate: number | null;
  video_url: string | null;
  /** While it is set, `video_url` gives only pieces of this length (`?piece=N`) and single frames (`?frame=N`). */
  piece_us: number | null;
  video_state: "ready" | "preparing" | "missing";
  /** Why a video that the part has may not be played, or nothing. */
  video_fault: string;
  thumbnails: Thumbnails | null;
}

interface RevisionSummary {
  id: number;
  number: number;
  timeline: { id: number; kind: "imported" | "prelabel" | "edited" | "reading"; name: string };
  parent: number | null;
  author: Person | null;
  created_at: string;
  note: string;
}
interface Revision extends RevisionSummary, WireTimeline {}

/** One person's saves at one go, which end in `revision`. */
interface Sitting {
  revision: RevisionSummary;
  saves: number;
  first: number;
  base: number | null;
  started_at: string;
}

/** One of the two of a blind case. Its revision and note are secret until both are in. */
interface Reading {
  reader: Person;
  with_prelabel: boolean;
  finished_at: string | null;
  revision: number | null;
  note: string;
}

interface ReviewEvent {
  kind: "submitted" | "approved" | "sent_back";
  user: Person | null;
  revision: number;
  revision_number: number;
  note: string;
  created_at: string;
}

interface Review {
  status: "unlabelled" | "prelabelled" | "in_correction" | "blind" | "to_settle" | "submitted" | "approved" | "imported";
  status_label: string;
  replacements: number;
  revision: number | null;
  assignee: Person | null;
  readings: Reading[];
  required_approvals: number;
  approvals: { user: Person; revision: number; created_at: string }[];
  events: ReviewEvent[];
  can: { edit: boolean; assign: boolean; submit: boolean; approve: boolean; send_back: boolean };
  editing_seconds: number;
}

interface CaseComment {
  id: number;
  parent: number | null;
  part: number;
  start_us: number;
  duration_us: number;
  text: string;
  author: Person | null;
  created_at: string;
  resolved: boolean;
}

interface Workspace {
  case: { id: number; name: string };
  project: { id: number; name: string; levels: string[] };
  me: Person;
  members: (Person & { role: string })[];
  labels: Label[];
  merged_labels: Record<string, number>;
  event_types: EventType[];
  detected_out_of_body: PartEvent[];
  parts: Part[];
  revision: Revision | null;
  review: Review;
  guidance: { unfamiliar: boolean; model: string; cases: number | null } | null;
  jobs: Job[];
}
