/** Chooses the server: the setting, then PATH, then the extension's own environment. */

import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import type { Environment } from "./environment";
import { Problem } from "./messages";
import { programs } from "./programs";
import { configuredExecutable, EXECUTABLE, SECTION } from "./settings";

export const OPEN_SETTING = "reviewSquad.openExecutableSetting";

export async function findExecutable(environment: Environment): Promise<string> {
  const configured = configuredExecutable();
  if (configured) return checked(configured);
  const [installed] = await programs("review-squad");
  if (installed) return installed;
  const state = await environment.state();
  if (state === "current" || (state === "outdated" && (await environment.install()))) return environment.executable;
  throw new Problem(
    "The server is not installed. Install the copy that comes with this extension? It gets a Python environment " +
      "of its own, and pip downloads its dependencies.",
    { Install: "reviewSquad.install", "Use My Own": OPEN_SETTING },
    "info",
  );
}

async function checked(configured: string): Promise<string> {
  const path = configured.replace(/^~(?=[/\\])/, () => homedir());
  const [found] = isAbsolute(path) || !/[/\\]/.test(path) ? await programs(path) : [];
  if (found) return found;
  throw new Problem(
    `${SECTION}.${EXECUTABLE} names ${configured}, which is not a program. Give the full path of review-squad, ` +
      "or clear the setting.",
    { "Open Setting": OPEN_SETTING },
  );
}
