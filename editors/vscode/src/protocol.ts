// The types of docs/protocol.md. Go sends an empty list as null, hence the many optional lists.

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

/** Where the user is. */
export interface Where {
  uri?: string;
  range?: Range;
}

export interface Result {
  text?: string;
  data?: unknown;
}

export interface CommandInfo {
  name: string;
  id?: string;
  aliases?: string[] | null;
  summary: string;
  usage?: string;
  group?: string;
}

export interface Completion {
  word: string;
  items?: { text: string; detail?: string }[] | null;
}

export interface Hunk {
  id: string;
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  diff: string;
}

export interface FileDiff {
  uri: string;
  name: string;
  added?: number;
  removed?: number;
  diff: string;
  before?: string;
  after?: string;
  hunks?: Hunk[] | null;
}

export interface Place {
  uri: string;
  range?: Range;
  name: string;
  line?: number;
  text?: string;
}

export interface Status {
  kind: "status";
  session: string;
  model: string;
  mode: string;
  busy: boolean;
  usage: { input: number; output: number; cache_read: number; cache_write: number; cost: number; unpriced?: boolean };
  context: number;
  window: number;
  todos?: { text: string; state: "pending" | "active" | "done" | "failed" }[] | null;
  badges?: string[] | null;
}

export type Level = "info" | "warning" | "error";

export type Event =
  | { kind: "prompt"; text: string; attached?: string[] | null }
  | { kind: "text"; text: string; plain?: boolean }
  | { kind: "thinking"; text: string }
  | { kind: "retract"; text: string }
  | { kind: "toolStart"; id: string; name: string; summary: string; parent?: string }
  | { kind: "toolOutput"; id: string; text: string }
  | { kind: "toolEnd"; id: string; failed?: boolean; summary: string }
  | { kind: "changed"; files?: FileDiff[] | null }
  | { kind: "diff"; title?: string; files?: FileDiff[] | null }
  | { kind: "table"; title?: string; columns?: string[] | null; rows?: string[][] | null }
  | { kind: "places"; title?: string; places?: Place[] | null }
  | { kind: "notice"; level: Level; text: string }
  | { kind: "progress"; label: string; done: number; total: number }
  | { kind: "request"; action: string; text?: string }
  | Status;

export type EventOf<Kind extends Event["kind"]> = Extract<Event, { kind: Kind }>;

export interface Question {
  message: string;
  detail?: string;
  options?: { id: string; label: string }[] | null;
  multiple?: boolean;
  default?: string;
  suggest?: string[] | null;
  files?: FileDiff[] | null;
  whole?: boolean;
}

export interface Answer {
  answer: string | null;
  chosen?: string[];
  reason?: string;
}

export interface Lookup {
  kind: "diagnostics" | "definition" | "references" | "rename";
  uri: string;
  version?: number;
  position?: Position;
  newName?: string;
}

export const cancelledCode = -32800;
