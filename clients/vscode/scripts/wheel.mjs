// Builds the server's wheel into an empty dist/, so that the extension never carries a stale one.

import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import which from "which";

const pythons = ["python3", "python", "py"].flatMap((name) => which.sync(name, { all: true, nothrow: true }) ?? []);
const python = pythons.find((each) => spawnSync(each, ["-m", "pip", "--version"]).status === 0);
if (!python) {
  console.error("Building the extension needs Python with pip. Install them, then try again.");
  process.exit(1);
}
rmSync("dist", { recursive: true, force: true });
const build = [
  "-m",
  "pip",
  "wheel",
  "--quiet",
  "--no-deps",
  "--ignore-requires-python",
  "--wheel-dir",
  "dist",
  "../..",
];
process.exit(spawnSync(python, build, { stdio: "inherit" }).status ?? 1);
