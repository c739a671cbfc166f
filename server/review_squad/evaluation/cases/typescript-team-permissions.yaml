language: typescript
reviewer: security
fault: canEdit became async but the delete route still calls it without await, so the promise is always truthy and any signed-in user can delete any document.
files:
  src/permissions.ts: |
    import type { Doc, User } from "./model";

    export function isOwnDraft(user: User, doc: Doc): boolean {
      return !doc.published && doc.ownerId === user.id;
    }

    export function canEdit(user: User, doc: Doc): boolean {
      return doc.ownerId === user.id;
    }
  src/model.ts: |
    export interface User {
      id: string;
    }

    export interface Doc {
      id: string;
      ownerId: string;
      teamId?: string;
      title: string;
      published: boolean;
    }

    export interface Docs {
      save(doc: Doc): Promise<void>;
      remove(id: string): Promise<void>;
    }
  src/teams.ts: |
    const members = new Map<string, Set<string>>();

    export async function join(teamId: string, userId: string): Promise<void> {
      members.set(teamId, (members.get(teamId) ?? new Set<string>()).add(userId));
    }

    export async function isMember(teamId: string, userId: string): Promise<boolean> {
      return members.get(teamId)?.has(userId) ?? false;
    }
  src/routes/rename.ts: |
    import type { Doc, Docs, User } from "../model";
    import { canEdit } from "../permissions";

    export async function rename(docs: Docs, user: User, doc: Doc, title: string) {
      if (!canEdit(user, doc)) return { status: 403 };
      await docs.save({ ...doc, title });
      return { status: 200 };
    }
  src/routes/remove.ts: |
    import type { Doc, Docs, User } from "../model";
    import { canEdit } from "../permissions";

    export async function remove(docs: Docs, user: User, doc: Doc) {
      if (!canEdit(user, doc)) return { status: 403 };
      await docs.remove(doc.id);
      return { status: 204 };
    }
faulty:
  - path: src/permissions.ts
    old: |
      import type { Doc, User } from "./model";
    new: |
      import type { Doc, User } from "./model";
      import { isMember } from "./teams";
  - path: src/permissions.ts
    old: |
      export function canEdit(user: User, doc: Doc): boolean {
        return doc.ownerId === user.id;
    new: |
      export async function canEdit(user: User, doc: Doc): Promise<boolean> {
        if (doc.ownerId === user.id) return true;
        return doc.teamId !== undefined && (await isMember(doc.teamId, user.id));
  - path: src/routes/rename.ts
    old: |2
        if (!canEdit(user, doc)) return { status: 403 };
    new: |2
        if (!(await canEdit(user, doc))) return { status: 403 };
clean:
  - path: src/permissions.ts
    old: |
      import type { Doc, User } from "./model";
    new: |
      import type { Doc, User } from "./model";
      import { isMember } from "./teams";
  - path: src/permissions.ts
    old: |
      export function canEdit(user: User, doc: Doc): boolean {
        return doc.ownerId === user.id;
    new: |
      export async function canEdit(user: User, doc: Doc): Promise<boolean> {
        if (doc.ownerId === user.id) return true;
        return doc.teamId !== undefined && (await isMember(doc.teamId, user.id));
  - path: src/routes/rename.ts
    old: |2
        if (!canEdit(user, doc)) return { status: 403 };
    new: |2
        if (!(await canEdit(user, doc))) return { status: 403 };
  - path: src/routes/remove.ts
    old: |2
        if (!canEdit(user, doc)) return { status: 403 };
    new: |2
        if (!(await canEdit(user, doc))) return { status: 403 };
at:
  - path: src/permissions.ts
    quote: |-
      export async function canEdit(user: User, doc: Doc): Promise<boolean> {
  - path: src/permissions.ts
    quote: |-
      return doc.teamId !== undefined && (await isMember(doc.teamId, user.id));
needs:
  - path: src/routes/remove.ts
    quote: |-
      if (!canEdit(user, doc)) return { status: 403 };
