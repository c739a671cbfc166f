/** Questions, and second opinions on answers and on coding agents' turns. */

import { window } from "vscode";
import type { Server } from "../server";
import { activeFile, chooseFinding, here, type Target } from "../targets";

export function assistCommands(server: Server) {
  async function ask(prompt: string, about: object): Promise<void> {
    const question = await window.showInputBox({ prompt, ignoreFocusOut: true });
    if (question?.trim()) await server.run("ask", { ...about, question });
  }

  return {
    ask() {
      const [file, selection] = [activeFile(), window.activeTextEditor?.selection];
      if (!file || !selection || selection.isEmpty) return ask("Ask about the repository.", here());
      const [start, end] = [selection.start, selection.end].map(({ line, character }) => ({ line, character }));
      return ask("Ask about the selected code.", { uri: file.toString(), range: { start, end } });
    },

    async askFinding(target?: Target) {
      const finding = await chooseFinding(server.findings, target);
      if (!finding) return;
      const prompt = "Ask about the finding. Leave it empty for an explanation.";
      const question = await window.showInputBox({ prompt, ignoreFocusOut: true });
      if (question !== undefined) await server.run("ask", { id: finding.id, uri: finding.uri, question });
    },

    followUp: () => ask("Ask a follow-up question.", { ...here(), follow_up: true }),
    opinions: () => server.run("opinions", here()),
    handBack: () => server.run("handBack", here()),
  };
}
