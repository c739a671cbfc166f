/** The settings that a person has set. Defaults are never sent: they would override the user's config.yaml. */

import { type ExtensionContext, type Uri, workspace } from "vscode";

export const SECTION = "reviewSquad";
export const EXECUTABLE = "executable";
// The page cannot have both an object `reviewers` and fields inside it.
const CUSTOM_REVIEWERS = "custom_reviewers";

type Values = Record<string, unknown>;

/** Only ever the user's. Its scope is not enough: VS Code lets a workspace set any key inside a parent object. */
export function configuredExecutable(): string {
  const value = workspace.getConfiguration(SECTION).inspect(EXECUTABLE)?.globalValue;
  return typeof value === "string" ? value.trim() : "";
}

/** The user's values; with `folder`, that folder's and its workspace's over them. */
export function settingsFor(context: ExtensionContext, folder?: Uri): Values {
  const configuration = workspace.getConfiguration(SECTION, folder);
  let values: Values = {};
  for (const key of ["reviewers", ...declaredKeys(context)]) {
    const set = configuration.inspect(key);
    const checkout = folder && workspace.isTrusted ? [set?.workspaceValue, set?.workspaceFolderValue] : [];
    for (const value of [set?.globalValue, ...checkout]) {
      const path = key === CUSTOM_REVIEWERS ? ["reviewers"] : key.split(".");
      values = merged(values, path.reduceRight((inner, name) => ({ [name]: inner }), value) as Values);
    }
  }
  return workspace.isTrusted ? values : { ...values, on_save: false };
}

function declaredKeys(context: ExtensionContext): string[] {
  const pages: { properties: Values }[] = context.extension.packageJSON.contributes.configuration;
  return pages
    .flatMap((page) => Object.keys(page.properties))
    .map((key) => key.slice(SECTION.length + 1))
    .filter((key) => key !== EXECUTABLE);
}

/** An emptied field counts as not set. */
function merged(lower: Values, upper: Values): Values {
  const result = { ...lower };
  for (const [name, value] of Object.entries(upper)) {
    if (isMapping(value)) {
      const inner = merged(isMapping(result[name]) ? result[name] : {}, value);
      if (Object.keys(inner).length) result[name] = inner;
    } else if (value !== undefined && value !== null && value !== "") {
      result[name] = value;
    }
  }
  return result;
}

function isMapping(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
