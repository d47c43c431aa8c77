import * as vscode from "vscode";

type Values = Record<string, unknown>;

/** Only the user's own settings count: a workspace's could choose a binary, an address or a mode. */
function userSettings(): Values {
  return vscode.workspace.getConfiguration().inspect<Values>("stoker")?.globalValue ?? {};
}

export function binary(): string {
  const { path } = userSettings();
  return typeof path === "string" && path !== "" ? path : "stoker";
}

/** What the server gets as its `stoker` section. Each key goes under its own provider, so that no other is sent it. */
export function serverSettings(keys: Record<string, string>): Values {
  const { path: _path, trace: _trace, settings, ...named } = userSettings();
  const set = Object.entries(named).filter(([, value]) => value !== "");
  const values: Values = { ...(settings as Values | undefined), ...Object.fromEntries(set) };
  for (const [name, key] of Object.entries(keys)) {
    const providers = values.providers as Record<string, Values> | undefined;
    values.providers = { ...providers, [name]: { ...providers?.[name], api_key: key } };
  }
  return values;
}
