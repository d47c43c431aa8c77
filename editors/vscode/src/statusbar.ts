import * as vscode from "vscode";
import { cost, fill, shortModel, todosDone, tokens, totalTokens, usageLines } from "./format";
import type { ChatState } from "./messages";

export class StatusBar {
  private readonly item = vscode.window.createStatusBarItem("stoker.status", vscode.StatusBarAlignment.Right, 100);

  constructor() {
    this.item.name = "Stoker";
    this.item.command = "stoker.ui.openChat";
  }

  update({ status, problem, running }: ChatState, waiting: boolean): void {
    const { item } = this;
    item.backgroundColor = waiting ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (problem || !status) {
      item.text = problem ? "$(warning) Stoker" : "$(hubot) Stoker";
      item.tooltip = problem?.message;
    } else {
      const used = totalTokens(status) > 0;
      const percent = fill(status);
      const parts = [
        shortModel(status.model),
        status.mode,
        used && tokens(totalTokens(status)),
        used && percent !== undefined && `${percent}%`,
        cost(status),
      ];
      const text = parts.filter(Boolean).join(" · ").replaceAll("$(", "\\$(");
      const todos = todosDone(status);
      item.text = waiting
        ? "$(bell-dot) Stoker is waiting for you"
        : `$(${running ? "loading~spin" : "hubot"}) ${text}${todos ? ` · $(checklist) ${todos}` : ""}`;
      item.tooltip = [
        `Stoker: ${status.model}, in ${status.mode} mode`,
        ...usageLines(status),
        ...(todos ? [`Todos: ${todos} done`] : []),
        ...(status.badges?.length ? [`On: ${status.badges.join(", ")}`] : []),
      ].join("\n");
    }
    item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}
