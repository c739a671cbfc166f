/** Control of the latest mission. */

import { window } from "vscode";
import { tell } from "../messages";
import type { Answer, Mission } from "../protocol";
import { requireTrust, type Server } from "../server";
import { here } from "../targets";
import { withoutIcons } from "../wording";

// The first is the dialog's default, which Enter gives.
const TITLES: Record<Answer, string> = { reject: "Reject", allow: "Allow", "raise-cap": "Raise the Cap" };

export function swarmCommands(server: Server) {
  const swarm = (action: string, more: object = {}) => server.run<Mission>("swarm", { ...here(), action, ...more });

  return {
    async swarmLaunch() {
      requireTrust();
      const brief = await window.showInputBox({
        prompt: "What should the swarm do? It works on a branch of its own, within the budget in the settings.",
        placeHolder: "Fix all open findings",
        ignoreFocusOut: true,
      });
      if (!brief?.trim()) return;
      const { id } = await swarm("launch", { brief });
      await swarm("status", { id });
    },

    async swarmAnswer() {
      const { escalations } = await swarm("status", { show: false });
      if (!escalations.length) return tell("info", "The mission has no question for you.");
      const items = escalations.map((each) => ({ label: withoutIcons(each.text), description: each.kind, each }));
      const asked = items.length > 1 ? await window.showQuickPick(items, { placeHolder: "Which question?" }) : items[0];
      if (!asked) return;
      const { id, text, answers } = asked.each;
      const buttons = Object.entries(TITLES)
        .map(([answer, title]) => ({ title, answer }))
        .filter(({ answer }) => answers.includes(answer as Answer));
      // A dialog shows all of the text, and shows it as text.
      const pressed = await window.showWarningMessage("The swarm asks", { modal: true, detail: text }, ...buttons);
      if (pressed) await swarm("answer", { escalation: id, answer: pressed.answer });
    },

    swarmStatus: () => swarm("status"),
    swarmPause: () => swarm("pause"),
    swarmResume: () => swarm("resume"),
    swarmCancel: () => swarm("cancel"),
    swarmContinue: () => swarm("continue"),
  };
}
