language: typescript
reviewer: correctness
fault: forEach does not wait for its async callbacks, so the staging folder is removed and success reported while uploads are still running, and a failed upload is never seen.
files:
  src/backup.ts: |
    import { readFile, readdir, rm } from "node:fs/promises";
    import { join } from "node:path";
    import type { Bucket } from "./bucket";

    export async function uploadStaged(bucket: Bucket, staging: string): Promise<number> {
      const names = await readdir(staging);
      for (const name of names) {
        await bucket.put(name, await readFile(join(staging, name)));
      }
      await rm(staging, { recursive: true });
      return names.length;
    }
  src/bucket.ts: |
    export interface PutOptions {
      /** Recorded with the object; get() undoes the encoding. */
      contentEncoding?: "gzip";
    }

    export interface Bucket {
      put(key: string, body: Uint8Array, options?: PutOptions): Promise<void>;
      get(key: string): Promise<Uint8Array>;
    }
  src/cli.ts: |
    import { uploadStaged } from "./backup";
    import type { Bucket } from "./bucket";

    export async function run(bucket: Bucket, staging: string): Promise<number> {
      try {
        console.log(`Uploaded ${await uploadStaged(bucket, staging)} files`);
        return 0;
      } catch (error) {
        console.error("Backup failed:", error);
        return 1;
      }
    }
faulty:
  - path: src/backup.ts
    old: |
      import type { Bucket } from "./bucket";
    new: |
      import { promisify } from "node:util";
      import { gzip } from "node:zlib";
      import type { Bucket } from "./bucket";

      const compress = promisify(gzip);
  - path: src/backup.ts
    old: |2
        for (const name of names) {
          await bucket.put(name, await readFile(join(staging, name)));
        }
    new: |2
        names.forEach(async (name) => {
          const body = await readFile(join(staging, name));
          await bucket.put(name, await compress(body), { contentEncoding: "gzip" });
        });
clean:
  - path: src/backup.ts
    old: |
      import type { Bucket } from "./bucket";
    new: |
      import { promisify } from "node:util";
      import { gzip } from "node:zlib";
      import type { Bucket } from "./bucket";

      const compress = promisify(gzip);
  - path: src/backup.ts
    old: |2
          await bucket.put(name, await readFile(join(staging, name)));
    new: |2
          const body = await readFile(join(staging, name));
          await bucket.put(name, await compress(body), { contentEncoding: "gzip" });
at:
  - path: src/backup.ts
    quote: |-
      names.forEach(async (name) => {
  - path: src/backup.ts
    quote: |-
      await rm(staging, { recursive: true });
needs:
  - path: src/backup.ts
    quote: |-
      await rm(staging, { recursive: true });
