import * as vscode from "vscode";
import type { Attention } from "./attention";
import type { Diffs, Proposal } from "./diffs";
import { hunkIds } from "./hunks";
import { askInPalette } from "./pickers";
import type { Answer, Question } from "./protocol";
import type { ChatView } from "./view";

interface Pending extends Proposal {
  reason?: string;
  resolve(answer: Answer): void;
}

/** The questions that wait for an answer. Each stays in the chat until it is answered or withdrawn. */
export class Questions {
  private readonly pending = new Map<number, Pending>();
  private asked = 0;

  constructor(
    private readonly view: ChatView,
    private readonly diffs: Diffs,
    private readonly attention: Attention,
    private readonly countChanged: (count: number) => void,
  ) {}

  async ask(question: Question, withdrawn: vscode.CancellationToken): Promise<Answer> {
    const files = question.files ?? [];
    const expected = this.attention.expectsReply();
    if (expected && this.attention.fromPalette && files.length === 0 && !question.detail) {
      const answer = await askInPalette(question, withdrawn);
      this.attention.acted(true);
      return answer;
    }
    const id = ++this.asked;
    const answer = await new Promise<Answer>((resolve) => {
      const pending = { id, question, files, whole: question.whole ?? false, rejected: new Set<string>(), resolve };
      this.pending.set(id, pending);
      withdrawn.onCancellationRequested(() => resolve({ answer: null }));
      this.post(pending);
      this.counted();
      this.attention.notify(question.message);
      if (files.length === 0) return;
      this.diffs.add(pending);
      const options = { preserveFocus: true, viewColumn: this.attention.quietColumn() };
      if (expected && files.length > 1) void this.attention.keepingChatFocus(() => this.review(id, undefined));
      else void this.diffs.review(pending, 0, options);
    });
    this.pending.delete(id);
    this.view.post({ type: "withdraw", id });
    this.counted();
    if (files.length > 0) await this.diffs.close(id);
    return answer;
  }

  /** A yes to a proposal covers the hunks that have not been rejected. */
  answer(id: number, answer: Answer): void {
    const pending = this.pending.get(id);
    if (!pending) return;
    if (pending.rejected.size > 0 && (answer.answer === "yes" || answer.answer === "always")) {
      const chosen = hunkIds(pending.files).filter((hunk) => !pending.rejected.has(hunk));
      pending.resolve(chosen.length > 0 ? { ...answer, chosen } : { ...answer, answer: "no" });
    } else {
      pending.resolve(answer);
    }
  }

  /** Answers from a key, a lens or a toolbar, with the reason that stands in the chat. */
  decide(answer: "yes" | "no", id: number | undefined): void {
    const pending = this.find(id);
    if (pending?.question.options?.some((option) => option.id === answer)) {
      this.answer(pending.id, pending.reason ? { answer, reason: pending.reason } : { answer });
    }
  }

  setReason(id: number, reason: string): void {
    const pending = this.pending.get(id);
    if (pending) pending.reason = reason;
  }

  toggleHunk(id: number | undefined, hunk: string | undefined = this.diffs.atCursor()?.hunk): void {
    const pending = this.find(id);
    if (!pending || pending.whole || hunk === undefined) return;
    if (!pending.rejected.delete(hunk)) pending.rejected.add(hunk);
    this.diffs.refresh(pending);
    this.post(pending);
  }

  async review(id: number, file: number | undefined): Promise<void> {
    const pending = this.pending.get(id);
    if (pending) await this.diffs.review(pending, file, {});
  }

  postAll(): void {
    for (const pending of this.pending.values()) this.post(pending);
  }

  private find(id: number | undefined): Pending | undefined {
    const wanted = id ?? this.diffs.atCursor()?.id;
    return wanted === undefined ? this.pending.values().next().value : this.pending.get(wanted);
  }

  private post({ id, question, rejected }: Pending): void {
    this.view.post({ type: "question", id, question, rejected: [...rejected] });
  }

  private counted(): void {
    void vscode.commands.executeCommand("setContext", "stoker.asking", this.pending.size > 0);
    this.countChanged(this.pending.size);
  }
}
