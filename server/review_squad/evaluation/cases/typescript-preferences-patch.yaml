language: typescript
reviewer: security
fault: 'The recursive merge follows a "__proto__" key from the request body, so {"__proto__": {"isAdmin": true}} writes to Object.prototype for the whole process.'
files:
  src/preferences.ts: |
    export type Preferences = Record<string, unknown>;

    export function isRecord(value: unknown): value is Preferences {
      return typeof value === "object" && value !== null && !Array.isArray(value);
    }

    export function applyPatch(current: Preferences, requestBody: string): Preferences {
      const patch: unknown = JSON.parse(requestBody);
      if (!isRecord(patch)) throw new TypeError("expected a JSON object");
      return { ...current, ...patch };
    }
  src/handlers.ts: |
    import { applyPatch, type Preferences } from "./preferences";

    const saved = new Map<string, Preferences>();

    export function patchPreferences(userId: string, body: string) {
      if (body.length > 4096) return { status: 413 };
      try {
        saved.set(userId, applyPatch(saved.get(userId) ?? {}, body));
        return { status: 204 };
      } catch {
        return { status: 400 };
      }
    }
  src/tags.ts: |
    export function merge(left: string[], right: string[]): string[] {
      return [...new Set([...left, ...right])].sort();
    }
faulty:
  - path: src/preferences.ts
    old: |
      }

      export function applyPatch(current: Preferences, requestBody: string): Preferences {
    new: |
      }

      function merge(target: Preferences, patch: Preferences): Preferences {
        for (const [key, value] of Object.entries(patch)) {
          const existing = target[key];
          target[key] = isRecord(existing) && isRecord(value) ? merge(existing, value) : value;
        }
        return target;
      }

      export function applyPatch(current: Preferences, requestBody: string): Preferences {
  - path: src/preferences.ts
    old: |2
        return { ...current, ...patch };
    new: |2
        return merge(structuredClone(current), patch);
clean:
  - path: src/preferences.ts
    old: |
      }

      export function applyPatch(current: Preferences, requestBody: string): Preferences {
    new: |
      }

      function merge(target: Preferences, patch: Preferences): Preferences {
        const merged = new Map(Object.entries(target));
        for (const [key, value] of Object.entries(patch)) {
          const existing = merged.get(key);
          merged.set(key, isRecord(existing) && isRecord(value) ? merge(existing, value) : value);
        }
        return Object.fromEntries(merged);
      }

      export function applyPatch(current: Preferences, requestBody: string): Preferences {
  - path: src/preferences.ts
    old: |2
        return { ...current, ...patch };
    new: |2
        return merge(current, patch);
at:
  - path: src/preferences.ts
    quote: |-
      for (const [key, value] of Object.entries(patch)) {
  - path: src/preferences.ts
    quote: |-
      const existing = target[key];
  - path: src/preferences.ts
    quote: |-
      target[key] = isRecord(existing) && isRecord(value) ? merge(existing, value) : value;
  - path: src/preferences.ts
    quote: |-
      return merge(structuredClone(current), patch);
needs: []
