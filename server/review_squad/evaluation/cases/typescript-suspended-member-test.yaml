language: typescript
reviewer: tests
fault: makeMember builds an unverified member by default, who may not post anyway, so the new test still passes if the suspension check is deleted.
files:
  src/posting.ts: |
    export interface Member {
      id: string;
      verified: boolean;
      suspendedUntil?: Date;
    }

    export function mayPost(member: Member, now: Date): boolean {
      if (!member.verified) return false;
      return true;
    }
  test/factories.ts: |
    import type { Member } from "../src/posting";

    let nextId = 1;

    export function makeMember(overrides: Partial<Member> = {}): Member {
      return { id: `member-${nextId++}`, verified: false, ...overrides };
    }
  scripts/seed.ts: |
    import type { Member } from "../src/posting";

    function makeMember(index: number): Member {
      return { id: `demo-${index}`, verified: true };
    }

    export const demoMembers = [1, 2, 3].map(makeMember);
  test/posting.test.ts: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { mayPost } from "../src/posting";
    import { makeMember } from "./factories";

    const now = new Date("2024-03-01T12:00:00Z");

    test("an unverified member may not post", () => {
      assert.equal(mayPost(makeMember({ verified: false }), now), false);
    });
faulty:
  - path: src/posting.ts
    old: |2
        if (!member.verified) return false;
    new: |2
        if (!member.verified) return false;
        if (member.suspendedUntil && member.suspendedUntil > now) return false;
  - path: test/posting.test.ts
    old: |
      });
    new: |
      });

      test("a suspended member may not post", () => {
        const suspendedUntil = new Date("2024-03-08T12:00:00Z");
        const member = makeMember({ suspendedUntil });
        assert.equal(mayPost(member, now), false);
      });
clean:
  - path: src/posting.ts
    old: |2
        if (!member.verified) return false;
    new: |2
        if (!member.verified) return false;
        if (member.suspendedUntil && member.suspendedUntil > now) return false;
  - path: test/posting.test.ts
    old: |
      });
    new: |
      });

      test("a suspended member may not post", () => {
        const suspendedUntil = new Date("2024-03-08T12:00:00Z");
        const member = makeMember({ verified: true, suspendedUntil });
        assert.equal(mayPost(member, now), false);
        assert.equal(mayPost(member, suspendedUntil), true);
      });
at:
  - path: test/posting.test.ts
    quote: |-
      test("a suspended member may not post", () => {
  - path: test/posting.test.ts
    quote: |-
      const member = makeMember({ suspendedUntil });
  - path: test/posting.test.ts
    quote: |-
      assert.equal(mayPost(member, now), false);
needs:
  - path: src/posting.ts
    quote: |-
      if (!member.verified) return false;
  - path: test/factories.ts
    quote: |-
      return { id: `member-${nextId++}`, verified: false, ...overrides };
