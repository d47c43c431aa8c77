// What the extension and the chat's webview say to each other.

import type { Answer, Completion, Event, FileDiff, Question, Range, Status } from "./protocol";

/** One line of the transcript's log, from which the chat can be drawn again. Call 0 holds what belongs to no call. */
export type Entry =
  | { type: "begin"; call: number; line?: string }
  | { type: "event"; call: number; event: Event }
  | { type: "end"; call: number };

/** Something that keeps the agent from working, with the ways out. */
export interface Problem {
  message: string;
  actions: { label: string; command: string }[];
}

/** All that the chat shows beside the transcript. */
export interface ChatState {
  status?: Status | undefined;
  problem?: Problem | undefined;
  running: boolean;
  queued: string[];
  /** The file and selection that would go with a prompt. */
  context?: string | undefined;
  sent: string[];
}

export type ToView =
  | { type: "entries"; entries: Entry[]; reset: boolean }
  | { type: "state"; state: ChatState }
  | { type: "question"; id: number; question: Question; rejected: string[] }
  | { type: "withdraw"; id: number }
  | { type: "completion"; line: string; completion: Completion }
  | { type: "draft"; text: string }
  | { type: "focus" };

export type FromView =
  | { type: "ready" }
  | { type: "focused"; focused: boolean }
  | { type: "send"; line: string; withContext: boolean }
  | { type: "stop" }
  | { type: "complete"; line: string }
  | { type: "answer"; id: number; answer: Answer }
  | { type: "reason"; id: number; reason: string }
  | { type: "toggleHunk"; id: number; hunk: string }
  | { type: "review"; id: number; file?: number }
  | { type: "showDiff"; title: string; files: FileDiff[] }
  | { type: "openPlace"; uri: string; range?: Range | undefined }
  | { type: "openLink"; target: string }
  | { type: "copy"; text: string }
  | { type: "insert"; text: string }
  | { type: "command"; command: string };
