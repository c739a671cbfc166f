language: typescript
reviewer: correctness
fault: Playlist.tracks returns the playlist's own array, so sorting it for the summary reorders the playlist and changes which track plays next.
files:
  src/playlist.ts: |
    export interface Track {
      title: string;
      seconds: number;
    }

    export class Playlist {
      private queue: Track[] = [];
      private position = 0;

      add(track: Track): void {
        this.queue.push(track);
      }

      tracks(): Track[] {
        return this.queue;
      }

      next(): Track | undefined {
        return this.position < this.queue.length ? this.queue[this.position++] : undefined;
      }
    }
  src/album.ts: |
    import type { Track } from "./playlist";

    export class Album {
      constructor(private readonly discs: Track[][]) {}

      tracks(): Track[] {
        return this.discs.flat();
      }
    }
  src/summary.ts: |
    import type { Playlist } from "./playlist";

    export function summarise(playlist: Playlist) {
      const tracks = playlist.tracks();
      const seconds = tracks.reduce((sum, track) => sum + track.seconds, 0);
      return { count: tracks.length, minutes: Math.round(seconds / 60) };
    }
  test/summary.test.ts: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { Playlist } from "../src/playlist";
    import { summarise } from "../src/summary";

    test("rounds the running time to minutes", () => {
      const playlist = new Playlist();
      playlist.add({ title: "Intro", seconds: 170 });
      assert.equal(summarise(playlist).minutes, 3);
    });
faulty:
  - path: src/summary.ts
    old: |2
        return { count: tracks.length, minutes: Math.round(seconds / 60) };
    new: |2
        const longest = tracks
          .sort((a, b) => b.seconds - a.seconds)
          .slice(0, 3)
          .map((track) => track.title);
        return { count: tracks.length, minutes: Math.round(seconds / 60), longest };
clean:
  - path: src/summary.ts
    old: |2
        return { count: tracks.length, minutes: Math.round(seconds / 60) };
    new: |2
        const longest = [...tracks]
          .sort((a, b) => b.seconds - a.seconds)
          .slice(0, 3)
          .map((track) => track.title);
        return { count: tracks.length, minutes: Math.round(seconds / 60), longest };
at:
  - path: src/summary.ts
    quote: |-
      const longest = tracks
  - path: src/summary.ts
    quote: |-
      .sort((a, b) => b.seconds - a.seconds)
needs:
  - path: src/playlist.ts
    quote: |-
      return this.queue;
