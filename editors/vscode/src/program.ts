// Finds the redgreen program.
//
// Invariant: nothing in the workspace decides which program starts. The setting is the machine's, and a relative path
// is never followed.

import { execFile } from "node:child_process";
import { chmod, stat } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import type * as vscode from "vscode";
import { userSettings } from "./settings";

const REMEDY = "Install redgreen on this machine, or set redgreen.serverPath to it.";

const isFile = (path: string): Promise<boolean> =>
  stat(path).then(
    (found) => found.isFile(),
    () => false,
  );

/** Throws an error whose message names the cause and the remedy. */
export async function findProgram(context: vscode.ExtensionContext): Promise<string> {
  if (process.platform === "win32") throw new Error("redgreen does not run on Windows. Open the folder in WSL.");
  const configured = String(userSettings().serverPath ?? "");
  if (configured && !(isAbsolute(configured) && (await isFile(configured)))) {
    throw new Error(`There is no program at ${configured}. Set redgreen.serverPath to an absolute path, or clear it.`);
  }
  const bundled = context.asAbsolutePath(join("server", "redgreen"));
  // Some ways of installing an extension lose the modes of its files.
  await chmod(bundled, 0o755).catch(() => undefined);
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  let problem = "The redgreen program is neither in the extension nor on PATH.";
  for (const path of configured ? [configured] : [bundled, ...onPath.map((folder) => join(folder, "redgreen"))]) {
    if (!(await isFile(path))) continue;
    try {
      await promisify(execFile)(path, ["--version"], { timeout: 20_000 });
      return path;
    } catch (error) {
      // A package built for another processor or C library still leaves the one on PATH to try.
      problem = `${path} does not run here: ${(error as Error).message.trim().split("\n").at(-1)}.`;
    }
  }
  throw new Error(`${problem} ${REMEDY}`);
}
