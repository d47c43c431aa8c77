// The words that the editor's own widgets share with the chat.

import type { Question, Status } from "./protocol";

export function tokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 1e6 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function totalTokens({ usage }: Status): number {
  return usage.input + usage.output + usage.cache_read + usage.cache_write;
}

/** How full the window is, in percent, if its size is known. */
export function fill({ context, window }: Status): number | undefined {
  return window > 0 ? Math.min(100, Math.round((100 * context) / window)) : undefined;
}

/** An unknown price is left out rather than shown as zero. */
export function cost({ usage }: Status): string | undefined {
  if (usage.cost <= 0) return undefined;
  return `$${usage.cost.toFixed(usage.cost < 0.1 ? 3 : 2)}${usage.unpriced ? "+" : ""}`;
}

export function usageLines(status: Status): string[] {
  const { usage } = status;
  return [
    `Context: ${tokens(status.context)} of ${status.window > 0 ? tokens(status.window) : "an unknown number of"} tokens`,
    `Tokens: ${tokens(usage.input)} in, ${tokens(usage.output)} out`,
    `Cache: ${tokens(usage.cache_read)} read, ${tokens(usage.cache_write)} written`,
    `Cost: ${cost(status) ?? (usage.unpriced ? "unknown" : "$0")}`,
  ];
}

export function todosDone({ todos }: Status): string | undefined {
  return todos?.length ? `${todos.filter(({ state }) => state === "done").length} of ${todos.length}` : undefined;
}

/** The two answers to a proposed change. A question that has words of its own, as /changes does, keeps them. */
export function verdicts({ options }: Question): { yes: string; no: string } {
  const label = (id: string, plain: string): string | undefined =>
    options?.find((option) => option.id === id && option.label !== plain)?.label;
  return { yes: label("yes", "Yes") ?? "Accept", no: label("no", "No") ?? "Reject" };
}

export function shortModel(model: string): string {
  return model.slice(model.lastIndexOf("/") + 1);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
