language: typescript
reviewer: correctness
fault: The shared regular expression has the g flag, so test keeps lastIndex between calls and a commit with a reference is reported as missing one when it follows another match.
files:
  src/references.ts: |
    import type { Commit } from "./git";

    export function ticketsIn(message: string): string[] {
      return message.match(/\b[A-Z]{2,5}-\d+\b/g) ?? [];
    }
  src/git.ts: |
    export interface Commit {
      hash: string;
      message: string;
    }

    export function parseLog(output: string): Commit[] {
      return output
        .split("\n")
        .filter((line) => line !== "")
        .map((line) => ({ hash: line.slice(0, 40), message: line.slice(41) }));
    }
  src/notes.ts: |
    import { parseLog } from "./git";
    import { ticketsIn } from "./references";

    export function releaseNotes(log: string) {
      const commits = parseLog(log);
      const tickets = [...new Set(commits.flatMap((commit) => ticketsIn(commit.message)))];
      return { tickets };
    }
faulty:
  - path: src/references.ts
    old: |
      export function ticketsIn(message: string): string[] {
        return message.match(/\b[A-Z]{2,5}-\d+\b/g) ?? [];
      }
    new: |
      const TICKET = /\b[A-Z]{2,5}-\d+\b/g;

      export function ticketsIn(message: string): string[] {
        return message.match(TICKET) ?? [];
      }

      export function withoutTicket(commits: Commit[]): Commit[] {
        return commits.filter((commit) => !TICKET.test(commit.message));
      }
  - path: src/notes.ts
    old: |
      import { ticketsIn } from "./references";
    new: |
      import { ticketsIn, withoutTicket } from "./references";
  - path: src/notes.ts
    old: |2
        return { tickets };
    new: |2
        return { tickets, other: withoutTicket(commits).map((commit) => commit.message) };
clean:
  - path: src/references.ts
    old: |
      export function ticketsIn(message: string): string[] {
        return message.match(/\b[A-Z]{2,5}-\d+\b/g) ?? [];
      }
    new: |
      const TICKET = /\b[A-Z]{2,5}-\d+\b/;

      export function ticketsIn(message: string): string[] {
        return message.match(new RegExp(TICKET, "g")) ?? [];
      }

      export function withoutTicket(commits: Commit[]): Commit[] {
        return commits.filter((commit) => !TICKET.test(commit.message));
      }
  - path: src/notes.ts
    old: |
      import { ticketsIn } from "./references";
    new: |
      import { ticketsIn, withoutTicket } from "./references";
  - path: src/notes.ts
    old: |2
        return { tickets };
    new: |2
        return { tickets, other: withoutTicket(commits).map((commit) => commit.message) };
at:
  - path: src/references.ts
    quote: |-
      const TICKET = /\b[A-Z]{2,5}-\d+\b/g;
  - path: src/references.ts
    quote: |-
      return commits.filter((commit) => !TICKET.test(commit.message));
needs: []
