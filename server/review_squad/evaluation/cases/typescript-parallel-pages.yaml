language: typescript
reviewer: correctness
fault: The page count is rounded down, so with 250 items and pages of 100 the last 50 are never fetched.
files:
  src/inventory.ts: |
    import type { Client, Item } from "./client";

    const PAGE_SIZE = 100;

    export async function allItems(client: Client): Promise<Item[]> {
      const items: Item[] = [];
      for (let offset = 0; ; offset += PAGE_SIZE) {
        const page = await client.list(offset, PAGE_SIZE);
        items.push(...page.items);
        if (page.items.length < PAGE_SIZE) return items;
      }
    }

    export async function soldOut(client: Client): Promise<string[]> {
      const items = await allItems(client);
      return items.filter((item) => item.count === 0).map((item) => item.sku);
    }
  src/client.ts: |
    export interface Item {
      sku: string;
      count: number;
    }

    export interface Page {
      items: Item[];
      total: number;
    }

    /** Reads one fixed snapshot, and queues calls so that at most four are in flight. */
    export interface Client {
      list(offset: number, limit: number): Promise<Page>;
    }
  src/pager.ts: |
    const PAGE_SIZE = 20;

    export function visible<T>(rows: T[], page: number): T[] {
      return rows.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
    }
faulty:
  - path: src/inventory.ts
    old: |2
        const items: Item[] = [];
        for (let offset = 0; ; offset += PAGE_SIZE) {
          const page = await client.list(offset, PAGE_SIZE);
          items.push(...page.items);
          if (page.items.length < PAGE_SIZE) return items;
        }
    new: |2
        const first = await client.list(0, PAGE_SIZE);
        const pageCount = Math.floor(first.total / PAGE_SIZE);
        const requests = [];
        for (let page = 1; page < pageCount; page++) {
          requests.push(client.list(page * PAGE_SIZE, PAGE_SIZE));
        }
        const rest = await Promise.all(requests);
        return [first, ...rest].flatMap((page) => page.items);
clean:
  - path: src/inventory.ts
    old: |2
        const items: Item[] = [];
        for (let offset = 0; ; offset += PAGE_SIZE) {
          const page = await client.list(offset, PAGE_SIZE);
          items.push(...page.items);
          if (page.items.length < PAGE_SIZE) return items;
        }
    new: |2
        const first = await client.list(0, PAGE_SIZE);
        const pageCount = Math.ceil(first.total / PAGE_SIZE);
        const requests = [];
        for (let page = 1; page < pageCount; page++) {
          requests.push(client.list(page * PAGE_SIZE, PAGE_SIZE));
        }
        const rest = await Promise.all(requests);
        return [first, ...rest].flatMap((page) => page.items);
at:
  - path: src/inventory.ts
    quote: |-
      const pageCount = Math.floor(first.total / PAGE_SIZE);
  - path: src/inventory.ts
    quote: |-
      for (let page = 1; page < pageCount; page++) {
needs: []
