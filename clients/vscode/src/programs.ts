/** Finds and runs other programs. */

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import which from "which";
import { log } from "./messages";

export const WINDOWS = process.platform === "win32";

// An editor started from the desktop lacks the folders that a shell adds to PATH.
const USUAL_FOLDERS = [
  join(homedir(), ".local", "bin"),
  ...(process.platform === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : []),
];

/** Every program of this name, in the order of PATH. A relative folder could be a checkout's, and is left out. */
export async function programs(name: string): Promise<readonly string[]> {
  const path = [...(process.env.PATH ?? "").split(delimiter), ...USUAL_FOLDERS].filter(isAbsolute).join(delimiter);
  return (await which(name, { path, pathExt: ".exe", all: true, nothrow: true })) ?? [];
}

/** Never in the workspace: Windows and Python both load programs from the current folder. */
export function launch(program: string, args: string[], signal?: AbortSignal) {
  log.info(`Running ${[program, ...args].join(" ")}`);
  const child = spawn(program, args, { cwd: homedir(), windowsHide: true, signal });
  const ended = new Promise<string | undefined>((resolve) => {
    let said = "";
    child.stderr.on("data", (data) => {
      said = (said + data).slice(-2000);
    });
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, killedBy) => {
      const lastWords = said.trim().split("\n").at(-1)?.trim().slice(0, 300);
      resolve(code === 0 ? undefined : (killedBy ?? (lastWords || `exit status ${code}`)));
    });
  });
  /** `ended` gives why the program failed, or nothing if it did not. */
  return { child, ended };
}

/** Runs a program to its end, with its output in the log. Returns why it failed, if it did. */
export function run(
  program: string,
  args: string[],
  signal?: AbortSignal,
  onLine?: (line: string) => void,
): Promise<string | undefined> {
  const { child, ended } = launch(program, args, signal);
  child.stdin.end();
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      log.info(line);
      onLine?.(line);
    });
  }
  return ended;
}
