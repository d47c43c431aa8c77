import { shortModel } from "../format";
import type { ChatState } from "../messages";
import { Completer } from "./completer";
import { button, el, fill, host, icon, iconButton, titled } from "./dom";

/** The input, with what goes with a prompt and the buttons that send and stop. */
export class Composer {
  readonly element: HTMLElement;
  readonly input = el("textarea", "");
  readonly completer = new Completer(this.input);
  private readonly context = button("chip context", () => this.setWithContext(!this.withContext));
  private readonly model = titled(
    button("picker", { type: "command", command: "stoker.ui.pickModel" }),
    "Choose the model",
  );
  private readonly mode = titled(
    button("picker", { type: "command", command: "stoker.ui.pickMode" }),
    "Choose the permission mode",
  );
  private readonly stop = iconButton("debug-stop", "Stop (Escape)", { type: "stop" });
  private state: ChatState = { running: false, queued: [], sent: [] };
  private withContext = true;
  /** How far back in the input history the draft is, and what was typed before going there. */
  private back = 0;
  private unsent = "";

  constructor(private readonly onSend: () => void) {
    const send = iconButton("send", "Send (Enter)", () => this.send());
    const bar = el("div", "bar", this.mode, this.model, el("span", "spacer"), this.stop, send);
    this.element = el("div", "composer", this.completer.element, this.context, this.input, bar);
    Object.assign(this.input, { rows: 1, ariaLabel: "Message", value: host.getState()?.draft ?? "" });
    this.input.addEventListener(
      "keydown",
      (event) => !event.isComposing && this.press(event) && event.preventDefault(),
    );
    this.input.addEventListener("input", () => host.setState({ draft: this.input.value }));
    this.update(this.state);
  }

  update(state: ChatState): void {
    this.state = state;
    this.stop.hidden = !state.running;
    this.input.placeholder = state.running ? "Add to this turn…" : "Ask, / for commands, @ for files";
    this.model.hidden = this.mode.hidden = !state.status;
    fill(this.model, [el("span", "", shortModel(state.status?.model ?? "") || "no model"), icon("chevron-down")]);
    fill(this.mode, [el("span", "", state.status?.mode), icon("chevron-down")]);
    this.setWithContext(this.withContext);
  }

  /** Adds to the draft, which is never overwritten. */
  addText(text: string): void {
    const { value } = this.input;
    this.setText(/\S$/.test(value) && text ? `${value} ${text}` : value + text);
  }

  private setWithContext(on: boolean): void {
    const { context } = this.state;
    this.withContext = on;
    this.context.hidden = !context;
    this.context.ariaPressed = String(on);
    this.context.title = `${context} ${on ? "goes with the prompt. Click to leave it out." : "is left out. Click to send it."}`;
    fill(this.context, [icon(on ? "eye" : "eye-closed"), el("span", "", context?.split("/").pop())]);
  }

  private setText(text: string): void {
    this.input.value = text;
    host.setState({ draft: text });
    this.completer.close();
  }

  private press(event: KeyboardEvent): boolean {
    if (this.completer.press(event)) return true;
    if (event.shiftKey || event.altKey) return false;
    const { value, selectionStart, selectionEnd } = this.input;
    const untouched = value === this.recalled(this.back) && this.back > 0 && !value.includes("\n");
    if (event.key === "Enter") return this.send();
    if (event.key === "ArrowUp" && (selectionEnd === 0 || untouched)) return this.recall(this.back + 1);
    if (event.key === "ArrowDown" && selectionStart === value.length) return this.recall(this.back - 1);
    return false;
  }

  private recalled(back: number): string | undefined {
    return back === 0 ? this.unsent : this.state.sent[this.state.sent.length - back];
  }

  private recall(back: number): boolean {
    if (this.back === 0) this.unsent = this.input.value;
    const text = this.recalled(back);
    if (text === undefined) return false;
    this.back = back;
    this.setText(text);
    return true;
  }

  private send(): true {
    const line = this.input.value.trim();
    // With no server, the draft stays where it is.
    if (line === "" || (this.state.problem && !this.state.status)) return true;
    host.postMessage({ type: "send", line, withContext: this.withContext });
    this.back = 0;
    this.setText("");
    this.onSend();
    return true;
  }
}
