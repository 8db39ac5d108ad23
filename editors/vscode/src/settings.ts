// The settings that the server gets, and the one that names it.
//
// Invariant: a workspace has a say only in the settings that the manifest declares for a resource. VS Code keeps a
// workspace from setting one of the machine's by its declared name, but not under another spelling or inside an object.

import * as vscode from "vscode";

const SECTION = "redgreen";

type Settings = Record<string, unknown>;

/** What the user has set for themselves, whatever the workspace says. */
export function userSettings(): Settings {
  return vscode.workspace.getConfiguration().inspect<Settings>(SECTION)?.globalValue ?? {};
}

export function settingsFor(context: vscode.ExtensionContext, folder: string | undefined): Settings {
  const declared: Record<string, { scope: string }> =
    context.extension.packageJSON.contributes.configuration.properties;
  const merged = vscode.workspace.getConfiguration(undefined, folder ? vscode.Uri.parse(folder) : undefined);
  const settings = { ...userSettings() };
  for (const [key, { scope }] of Object.entries(declared)) {
    if (scope === "resource") settings[key.slice(SECTION.length + 1)] = merged.get(key);
  }
  return settings;
}
