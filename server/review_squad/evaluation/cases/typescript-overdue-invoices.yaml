language: typescript
reviewer: correctness
fault: Invoice.dueAt is in Unix seconds but is compared with milliseconds, so every open invoice is labelled overdue by about twenty thousand days.
files:
  src/api/types.ts: |
    export interface Customer {
      id: string;
      company: string;
    }

    export interface Invoice {
      id: string;
      customer: Customer;
      state: "draft" | "open" | "paid";
      /** In the currency's minor unit. */
      amount: number;
      /** Unix time in seconds, as the billing service sends it. */
      dueAt: number;
    }
  src/invoices/labels.ts: |
    import type { Invoice } from "../api/types";

    export function title(invoice: Invoice): string {
      return `${invoice.customer.company} (${invoice.id})`;
    }

    export function stateLabel(invoice: Invoice): string {
      if (invoice.state === "draft") return "Draft";
      if (invoice.state === "paid") return "Paid";
      return "Open";
    }
  src/invoices/table.ts: |
    import type { Invoice } from "../api/types";
    import { stateLabel, title } from "./labels";

    export function rows(invoices: Invoice[]): string[][] {
      return invoices.map((invoice) => [title(invoice), stateLabel(invoice)]);
    }
  src/reminders.ts: |
    export interface Reminder {
      text: string;
      /** Milliseconds, from Date.now(). */
      dueAt: number;
    }

    export function due(reminders: Reminder[]): Reminder[] {
      return reminders.filter((reminder) => reminder.dueAt <= Date.now());
    }
faulty:
  - path: src/invoices/labels.ts
    old: |
      import type { Invoice } from "../api/types";
    new: |
      import type { Invoice } from "../api/types";

      const DAY_MS = 24 * 60 * 60 * 1000;
  - path: src/invoices/labels.ts
    old: |
      export function stateLabel(invoice: Invoice): string {
        if (invoice.state === "draft") return "Draft";
        if (invoice.state === "paid") return "Paid";
    new: |
      export function stateLabel(invoice: Invoice, now = new Date()): string {
        if (invoice.state === "draft") return "Draft";
        if (invoice.state === "paid") return "Paid";
        const daysLate = Math.floor((now.getTime() - invoice.dueAt) / DAY_MS);
        if (daysLate >= 1) {
          return `Overdue by ${daysLate} ${daysLate === 1 ? "day" : "days"}`;
        }
clean:
  - path: src/invoices/labels.ts
    old: |
      import type { Invoice } from "../api/types";
    new: |
      import type { Invoice } from "../api/types";

      const DAY_MS = 24 * 60 * 60 * 1000;
  - path: src/invoices/labels.ts
    old: |
      export function stateLabel(invoice: Invoice): string {
        if (invoice.state === "draft") return "Draft";
        if (invoice.state === "paid") return "Paid";
    new: |
      export function stateLabel(invoice: Invoice, now = new Date()): string {
        if (invoice.state === "draft") return "Draft";
        if (invoice.state === "paid") return "Paid";
        const daysLate = Math.floor((now.getTime() - invoice.dueAt * 1000) / DAY_MS);
        if (daysLate >= 1) {
          return `Overdue by ${daysLate} ${daysLate === 1 ? "day" : "days"}`;
        }
at:
  - path: src/invoices/labels.ts
    quote: |-
      const daysLate = Math.floor((now.getTime() - invoice.dueAt) / DAY_MS);
needs:
  - path: src/api/types.ts
    quote: |-
      /** Unix time in seconds, as the billing service sends it. */
  - path: src/api/types.ts
    quote: |-
      dueAt: number;
