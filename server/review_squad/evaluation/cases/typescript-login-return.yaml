language: typescript
reviewer: security
fault: Any next value that starts with a slash is accepted, so next=//other.example redirects the user to another site after login.
files:
  src/login.ts: |
    import type { Accounts } from "./accounts";
    import { redirect, type Reply } from "./reply";

    const HOME = "/dashboard";

    export async function login(accounts: Accounts, form: URLSearchParams): Promise<Reply> {
      const cookie = await accounts.signIn(form.get("email") ?? "", form.get("password") ?? "");
      if (cookie === undefined) return { status: 401, headers: {} };
      const reply = redirect(HOME);
      reply.headers["Set-Cookie"] = cookie;
      return reply;
    }
  src/reply.ts: |
    export interface Reply {
      status: number;
      headers: Record<string, string>;
    }

    export function redirect(location: string): Reply {
      return { status: 303, headers: { Location: location } };
    }

    export function noContent(): Reply {
      return { status: 204, headers: {} };
    }
  src/accounts.ts: |
    export interface Accounts {
      /** The session cookie, or undefined when the details are wrong. */
      signIn(email: string, password: string): Promise<string | undefined>;
      signOut(cookie: string): Promise<void>;
    }
faulty:
  - path: src/login.ts
    old: |
      const HOME = "/dashboard";

      export async function login(accounts: Accounts, form: URLSearchParams): Promise<Reply> {
    new: |
      const HOME = "/dashboard";

      function destination(next: string | null): string {
        return next !== null && next.startsWith("/") ? next : HOME;
      }

      export async function login(accounts: Accounts, form: URLSearchParams): Promise<Reply> {
  - path: src/login.ts
    old: |2
        const reply = redirect(HOME);
    new: |2
        const reply = redirect(destination(form.get("next")));
clean:
  - path: src/login.ts
    old: |
      const HOME = "/dashboard";
    new: |
      const HOME = "/dashboard";
      const LOCAL_PATH = /^(\/[\w-]+)+\/?(\?[\w=&%.+-]*)?$/;

      function destination(next: string | null): string {
        return next !== null && LOCAL_PATH.test(next) ? next : HOME;
      }
  - path: src/login.ts
    old: |2
        const reply = redirect(HOME);
    new: |2
        const reply = redirect(destination(form.get("next")));
at:
  - path: src/login.ts
    quote: |-
      return next !== null && next.startsWith("/") ? next : HOME;
  - path: src/login.ts
    quote: |-
      const reply = redirect(destination(form.get("next")));
needs: []
