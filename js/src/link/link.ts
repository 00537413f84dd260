// The browser's end of designer/editor/channel.py.
import { batch, computed, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import type { Events, Requests, Topics } from "../protocol";
import { type Change, changed } from "./differences";
import { fileOpenerOf, type GoToFile } from "./goToFile";
import type { Connection, Model, Wire } from "./model";
import { optional } from "./optional";

const SLOW_MS = 1500;
const ENDED = "This editor has lost its kernel. Run its cell again.";

interface Frame {
  frame: number;
  topics: Partial<Topics>;
  /** To topics as the frame before this one left them. */
  changes: Partial<Record<keyof Topics, Change[]>>;
  events: [string, unknown][];
  reply: { id: string; value?: unknown; error?: string } | null;
}

/** The kernel's reason for not doing what was asked, in words for the user. */
export class Refusal extends Error {}

/** Waits for an action. If it is refused, this gives undefined and puts the reason in `refusal`. */
export async function attempt<T>(action: Promise<T>, refusal: Signal<string | null>): Promise<T | undefined> {
  refusal.value = null;
  try {
    return await action;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refusal.value = error.message;
    return undefined;
  }
}

export class Link {
  /** Counts the times that frames were lost: whatever was built up from events must be fetched again. */
  readonly gaps = signal(0);
  /** False once the kernel has restarted, or has closed this editor. */
  readonly alive = signal(true);
  /** False also while the page is trying to get its connection back. */
  readonly connected = computed(() => this.alive.value && !this.reconnecting.value);
  /** True while a request has been waiting for long enough to notice. */
  readonly slow = computed(() => this.overdue.value > 0);
  readonly goToFile: GoToFile;
  private readonly reconnecting = signal(false);
  private readonly overdue = signal(0);
  private readonly topics = new Map<string, Signal<unknown>>();
  /** The topics that have come whole since the last gap, to which changes can be applied. */
  private readonly current = new Set<string>();
  private readonly listeners = new Set<{ name: string; listener: (event: never) => void }>();
  private readonly waiting = new Map<string, { resolve(value: never): void; reject(error: Refusal): void }>();
  // Replies reach every page that shows the widget.
  private readonly pageId = Math.random().toString(36).slice(2);
  private requests = 0;
  private lastFrame: number | undefined;

  constructor(
    model: Model,
    private readonly wire: Wire,
    closed: AbortSignal,
  ) {
    this.goToFile = fileOpenerOf(model);
    model.on("msg:custom", (message) => "frame" in message && this.receive(message as Frame));
    optional(() => model.on("comm_live_update", async () => (await wire.isLive()) || this.end()));
    wire.watch((state) => this.follow(state), closed);
    closed.addEventListener("abort", () => this.end());
    this.sync();
  }

  /** The latest value of a topic; undefined until the kernel has sent one. */
  topic<Name extends keyof Topics>(name: Name): ReadonlySignal<Topics[Name] | undefined> {
    return this.slot(name) as Signal<Topics[Name] | undefined>;
  }

  /** Listens for an event, until the returned function is called. */
  on<Name extends keyof Events & string>(name: Name, listener: (event: Events[Name]) => void): () => void {
    const entry = { name, listener };
    this.listeners.add(entry);
    return () => this.listeners.delete(entry);
  }

  /** Resolves once the topics show the request's effect. Rejects with a `Refusal`. */
  request<Name extends keyof Requests>(name: Name, params: Requests[Name][0]): Promise<Requests[Name][1]> {
    if (!this.alive.peek()) return Promise.reject(new Refusal(ENDED));
    const id = `${this.pageId}-${++this.requests}`;
    let late = 0;
    const timer = setTimeout(() => {
      late = 1;
      this.overdue.value++;
    }, SLOW_MS);
    return new Promise<never>((resolve, reject) => {
      this.waiting.set(id, { resolve, reject });
      this.wire.send({ id, name, params });
    }).finally(() => {
      clearTimeout(timer);
      this.overdue.value -= late;
    });
  }

  private slot(name: string): Signal<unknown> {
    const slot = this.topics.get(name) ?? signal<unknown>(undefined);
    this.topics.set(name, slot);
    return slot;
  }

  private sync(): void {
    // Only a gap rejects this, and a gap asks again.
    this.request("Sync", {}).catch(() => {});
  }

  private receive({ frame, topics, changes, events, reply }: Frame): void {
    const missed = this.lastFrame !== undefined && frame !== this.lastFrame + 1;
    this.lastFrame = frame;
    if (missed) this.current.clear();
    batch(() => {
      for (const [name, value] of Object.entries(topics)) {
        this.slot(name).value = value;
        this.current.add(name);
      }
      for (const [name, list] of Object.entries(changes)) {
        const slot = this.slot(name);
        if (this.current.has(name)) slot.value = list.reduce((value, each) => changed(value, each), slot.peek());
      }
      for (const [name, event] of events) {
        for (const entry of this.listeners) if (entry.name === name) entry.listener(event as never);
      }
    });
    if (reply) {
      const caller = this.waiting.get(reply.id);
      this.waiting.delete(reply.id);
      if (reply.error === undefined) caller?.resolve(reply.value as never);
      else caller?.reject(new Refusal(reply.error));
    }
    if (missed) this.recover();
  }

  private follow(state: Connection): void {
    const wasAway = this.reconnecting.peek();
    this.reconnecting.value = state === "reconnecting";
    if (state === "lost") this.end();
    else if (wasAway && state === "connected") this.sync();
  }

  private recover(): void {
    this.refuseAll("The server dropped messages from the kernel. Check that the last action took effect.");
    this.gaps.value++;
    this.sync();
  }

  private end(): void {
    this.alive.value = false;
    this.refuseAll(ENDED);
  }

  private refuseAll(reason: string): void {
    for (const caller of this.waiting.values()) caller.reject(new Refusal(reason));
    this.waiting.clear();
  }
}
