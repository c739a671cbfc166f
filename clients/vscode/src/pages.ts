/** The server's Markdown pages (reports, answers, diffs, proofs, missions), shown rendered beside the code. */

import { commands, type Tab, TabInputCustom, type Uri, ViewColumn, window } from "vscode";

// Unlike the usual preview, this one stays with its file when another Markdown file gets the focus.
const PREVIEW = "vscode.markdown.preview.editor";
const shown = new Set<string>();

export async function showPage(uri: Uri): Promise<void> {
  const group = window.tabGroups.all.find(({ tabs }) => !tabs.length || tabs.some(pageIn));
  shown.add(uri.toString());
  await commands.executeCommand("vscode.openWith", uri, PREVIEW, group?.viewColumn ?? ViewColumn.Beside);
}

export function activePage(): Uri | undefined {
  return pageIn(window.tabGroups.activeTabGroup.activeTab);
}

function pageIn(tab?: Tab): Uri | undefined {
  return tab?.input instanceof TabInputCustom && shown.has(tab.input.uri.toString()) ? tab.input.uri : undefined;
}
