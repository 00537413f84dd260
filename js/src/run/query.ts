import { batch, signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { useEditor } from "../editor";
import { type Link, Refusal } from "../link/link";
import type { Requests } from "../protocol";

// Leaves the kernel time to run the graph while a pane follows it.
const SHORTEST_INTERVAL_MS = 80;

/** A question that is asked again and again. One request is under way at a time, and only the newest waits its turn. */
export class Query<T> {
  /** The last answer. It stays on show while the next one is fetched. */
  readonly answer = signal<T | undefined>(undefined);
  readonly refusal = signal<string | null>(null);
  private next: (() => Promise<T | undefined>) | undefined;
  private busy = false;

  ask(load: () => Promise<T | undefined>): void {
    this.next = load;
    if (!this.busy) void this.drain();
  }

  private async drain(): Promise<void> {
    this.busy = true;
    try {
      for (let load = this.next; load; load = this.next) {
        this.next = undefined;
        const rested = new Promise((resolve) => setTimeout(resolve, SHORTEST_INTERVAL_MS));
        await this.fetch(load);
        if (this.next) await rested;
      }
    } finally {
      this.busy = false;
    }
  }

  private async fetch(load: () => Promise<T | undefined>): Promise<void> {
    try {
      const answer = await load();
      batch(() => {
        this.answer.value = answer;
        this.refusal.value = null;
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!this.next) this.refusal.value = error.message;
    }
  }
}

/** Asks the kernel whenever the parameters or any of `revisions` change. Null parameters ask nothing. */
export function useQueryOver<Name extends keyof Requests>(
  link: Link,
  name: Name,
  params: Requests[Name][0] | null,
  ...revisions: unknown[]
): { answer: Requests[Name][1] | undefined; refusal: string | null } {
  const query = useMemo(() => new Query<Requests[Name][1]>(), []);
  useEffect(
    () => query.ask(async () => (params ? link.request(name, params) : undefined)),
    [JSON.stringify(params), ...revisions, link.gaps.value],
  );
  return { answer: query.answer.value, refusal: query.refusal.value };
}

/** The same, over the editor's link. */
export function useQuery<Name extends keyof Requests>(
  name: Name,
  params: Requests[Name][0] | null,
  ...revisions: unknown[]
) {
  return useQueryOver(useEditor().link, name, params, ...revisions);
}
