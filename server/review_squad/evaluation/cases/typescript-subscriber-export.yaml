language: typescript
reviewer: security
fault: The server skips authentication for every path under /status, so the new /status/subscribers route hands subscribers' email addresses to anyone.
files:
  src/access.ts: |
    const OPEN_PREFIXES = ["/login", "/assets", "/status"];

    export function needsStaff(path: string): boolean {
      return !OPEN_PREFIXES.some((prefix) => path === prefix || path.startsWith(`${prefix}/`));
    }
  src/server.ts: |
    import { needsStaff } from "./access";
    import { routes } from "./routes";
    import type { Store } from "./store";

    export async function dispatch(store: Store, path: string, isStaff: boolean) {
      if (needsStaff(path) && !isStaff) return { status: 401 };
      const route = routes.get(path);
      if (!route) return { status: 404 };
      return { status: 200, body: await route(store) };
    }
  src/store.ts: |
    export interface Store {
      components(): Promise<{ name: string; up: boolean }[]>;
      drafts(): Promise<{ title: string }[]>;
      subscribers(): Promise<{ email: string; confirmed: boolean }[]>;
    }
  src/routes.ts: |
    import type { Store } from "./store";

    type Route = (store: Store) => Promise<unknown>;

    export const routes = new Map<string, Route>();

    routes.set("/status/components", async (store) => {
      return { components: await store.components() };
    });

    routes.set("/incidents/drafts", async (store) => {
      return { drafts: await store.drafts() };
    });
faulty:
  - path: src/routes.ts
    old: |2
        return { drafts: await store.drafts() };
      });
    new: |2
        return { drafts: await store.drafts() };
      });

      routes.set("/status/subscribers", async (store) => {
        const subscribers = await store.subscribers();
        const emails = subscribers.filter((s) => s.confirmed).map((s) => s.email);
        return { count: emails.length, emails };
      });
clean:
  - path: src/routes.ts
    old: |2
        return { drafts: await store.drafts() };
      });
    new: |2
        return { drafts: await store.drafts() };
      });

      routes.set("/incidents/subscribers", async (store) => {
        const subscribers = await store.subscribers();
        const emails = subscribers.filter((s) => s.confirmed).map((s) => s.email);
        return { count: emails.length, emails };
      });
at:
  - path: src/routes.ts
    quote: |-
      routes.set("/status/subscribers", async (store) => {
  - path: src/routes.ts
    quote: |-
      return { count: emails.length, emails };
needs:
  - path: src/access.ts
    quote: |-
      const OPEN_PREFIXES = ["/login", "/assets", "/status"];
  - path: src/access.ts
    quote: |-
      return !OPEN_PREFIXES.some((prefix) => path === prefix || path.startsWith(`${prefix}/`));
