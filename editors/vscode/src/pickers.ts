import * as vscode from "vscode";
import type { Answer, Question } from "./protocol";

type Picker = vscode.QuickPick<vscode.QuickPickItem>;

/** Offers ready answers, and whatever is typed as one more. */
export async function pickOrType(
  items: vscode.QuickPickItem[],
  options: Partial<Pick<Picker, "title" | "placeholder" | "ignoreFocusOut">>,
  withdrawn?: vscode.CancellationToken,
): Promise<string | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick(), { ...options, matchOnDescription: true });
  const offer = (typed: string): void => {
    const isNew = typed !== "" && !items.some(({ label }) => label === typed);
    picker.items = isNew ? [{ label: typed, description: "as typed" }, ...items] : items;
  };
  const choice = await new Promise<string | undefined>((resolve) => {
    withdrawn?.onCancellationRequested(() => resolve(undefined));
    picker.onDidChangeValue(offer);
    // The list may lag behind a quick typist; the value does not.
    picker.onDidAccept(() => resolve(items.find((item) => item === picker.selectedItems[0])?.label ?? picker.value));
    picker.onDidHide(() => resolve(undefined));
    offer("");
    picker.show();
  });
  picker.dispose();
  return choice;
}

/** A command from the palette or the lightbulb asks for what it lacks where the user is looking. */
export async function askInPalette(question: Question, withdrawn: vscode.CancellationToken): Promise<Answer> {
  const common = { title: "Stoker", ignoreFocusOut: true };
  const items = (question.options ?? []).map(({ id, label }) => ({ id, label }));
  if (items.length === 0 && question.suggest?.length && !question.default) {
    const ready = question.suggest.map((label) => ({ label }));
    const options = { ...common, placeholder: question.message };
    return { answer: (await pickOrType(ready, options, withdrawn)) ?? null };
  }
  if (items.length === 0) {
    const options = { ...common, prompt: question.message, value: question.default ?? "" };
    return { answer: (await vscode.window.showInputBox(options, withdrawn)) ?? null };
  }
  const options = { ...common, title: question.message };
  if (!question.multiple) return { answer: (await vscode.window.showQuickPick(items, options, withdrawn))?.id ?? null };
  const chosen = await vscode.window.showQuickPick(items, { ...options, canPickMany: true }, withdrawn);
  return chosen ? { answer: "yes", chosen: chosen.map(({ id }) => id) } : { answer: null };
}
