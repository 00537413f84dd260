import { computed, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { ElementRef } from "./canvas/elements";
import { type Link, Refusal } from "./link/link";
import type { Requests } from "./protocol";
import { theme } from "./shell/theme";

export type SideTab = "properties" | "state" | "breakpoints";
export type BottomTab = "trace" | "code" | "problems" | "input";
export type Positions = Record<string, { x: number; y: number }>;
export type Edit = Requests["ApplyEdits"][0]["edits"][number];

/** One widget's state in the page. All its views share it. */
export class Editor {
  readonly document;
  readonly selection = signal<readonly ElementRef[]>([]);
  readonly sideTab = signal<SideTab>("properties");
  readonly bottomTab = signal<BottomTab>("trace");
  readonly status = signal("idle");
  readonly activeNode = signal<string | null>(null);
  readonly notice = signal<string | null>(null);
  readonly theme = theme;
  private readonly dragged = signal<Positions>({});
  /** Where the user has dragged the elements of the graph on show. */
  readonly positions = computed(() => this.dragged.value);

  constructor(
    readonly link: Link,
    readonly closed: AbortSignal,
  ) {
    this.document = link.topic("DocumentState");
  }

  /** Applies edits to the graph on show, all or none, as one step to undo. Rejects with a `Refusal`. */
  async edit(...edits: Edit[]): Promise<void> {
    await this.link.request("ApplyEdits", { version: this.document.value?.version ?? 0, edits });
  }

  undo(): Promise<unknown> {
    return this.attempt(this.link.request("Undo", {}));
  }

  redo(): Promise<unknown> {
    return this.attempt(this.link.request("Redo", {}));
  }

  /** Shows the graph reached through these nested nodes; the outermost for none. */
  async showPath(path: readonly string[]): Promise<void> {
    await this.link.request("ShowPath", { path: [...path] });
    this.selection.value = [];
  }

  openNested(node: string): Promise<unknown> {
    return this.attempt(this.showPath([...(this.document.value?.path ?? []), node]));
  }

  /** Replaces the dragged positions of the graph on show; null forgets them. */
  savePositions(positions: Positions | null): void {
    this.dragged.value = positions ?? {};
  }

  /** Waits for an action, and shows the reason if it is refused. Gives undefined then. */
  async attempt<T>(action: Promise<T>): Promise<T | undefined> {
    this.notice.value = null;
    try {
      return await action;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.notice.value = error.message;
      return undefined;
    }
  }
}

export const EditorContext = createContext<Editor | null>(null);

export function useEditor(): Editor {
  const editor = useContext(EditorContext);
  if (!editor) throw new Error("useEditor needs an EditorContext above it.");
  return editor;
}

/** Gives each editor its own `create(editor)`, made on first use. */
export function perEditor<T extends object>(create: (editor: Editor) => T): (editor: Editor) => T {
  const made = new WeakMap<Editor, T>();
  return (editor) => {
    const value = made.get(editor) ?? create(editor);
    made.set(editor, value);
    return value;
  };
}
