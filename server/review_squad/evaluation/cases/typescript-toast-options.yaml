language: typescript
reviewer: correctness
fault: The default is applied with ||, so a duration of 0, documented as "stay until dismissed", becomes 4000 and the toast disappears.
files:
  src/toast.ts: |
    export interface Host {
      show(text: string, tone: string): () => void;
    }

    const DEFAULT_DURATION_MS = 4000;

    export function toast(host: Host, text: string): void {
      const hide = host.show(text, "info");
      setTimeout(hide, DEFAULT_DURATION_MS);
    }
  src/editor.ts: |
    import { toast, type Host } from "./toast";

    export async function save(host: Host, write: () => Promise<void>): Promise<void> {
      try {
        await write();
        toast(host, "Saved");
      } catch {
        toast(host, "Could not save");
      }
    }
  src/tooltip.ts: |
    const DEFAULT_DURATION_MS = 1500;

    export function flash(show: () => void, hide: () => void): void {
      show();
      setTimeout(hide, DEFAULT_DURATION_MS);
    }
faulty:
  - path: src/toast.ts
    old: |
      }

      const DEFAULT_DURATION_MS = 4000;

      export function toast(host: Host, text: string): void {
        const hide = host.show(text, "info");
        setTimeout(hide, DEFAULT_DURATION_MS);
    new: |
      }

      export interface ToastOptions {
        tone?: "info" | "error";
        /** How long to show the toast; 0 keeps it until it is dismissed. */
        durationMs?: number;
      }

      const DEFAULT_DURATION_MS = 4000;

      export function toast(host: Host, text: string, options: ToastOptions = {}): void {
        const tone = options.tone || "info";
        const durationMs = options.durationMs || DEFAULT_DURATION_MS;
        const hide = host.show(text, tone);
        if (durationMs > 0) setTimeout(hide, durationMs);
  - path: src/editor.ts
    old: |2
          toast(host, "Could not save");
    new: |2
          toast(host, "Could not save", { tone: "error", durationMs: 0 });
clean:
  - path: src/toast.ts
    old: |
      }

      const DEFAULT_DURATION_MS = 4000;

      export function toast(host: Host, text: string): void {
        const hide = host.show(text, "info");
        setTimeout(hide, DEFAULT_DURATION_MS);
    new: |
      }

      export interface ToastOptions {
        tone?: "info" | "error";
        /** How long to show the toast; 0 keeps it until it is dismissed. */
        durationMs?: number;
      }

      const DEFAULT_DURATION_MS = 4000;

      export function toast(host: Host, text: string, options: ToastOptions = {}): void {
        const tone = options.tone ?? "info";
        const durationMs = options.durationMs ?? DEFAULT_DURATION_MS;
        const hide = host.show(text, tone);
        if (durationMs > 0) setTimeout(hide, durationMs);
  - path: src/editor.ts
    old: |2
          toast(host, "Could not save");
    new: |2
          toast(host, "Could not save", { tone: "error", durationMs: 0 });
at:
  - path: src/toast.ts
    quote: |-
      const durationMs = options.durationMs || DEFAULT_DURATION_MS;
  - path: src/toast.ts
    quote: |-
      if (durationMs > 0) setTimeout(hide, durationMs);
needs: []
