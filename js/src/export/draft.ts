import { computed, signal } from "@preact/signals";
import type { Editor } from "../editor";
import { attempt } from "../link/link";
import type { Export, ExportedFile, SaveOutcome } from "../protocol";

export type Format = Export["format"];

/** A file on its way out of the editor, for as long as its dialog is open. */
export class Draft {
  readonly file = signal<ExportedFile | null>(null);
  readonly typedName = signal<string | null>(null);
  readonly filename = computed(() => this.typedName.value ?? this.file.value?.filename ?? "");
  /** Never remembered: the next export is without keys again. */
  readonly keepsKeys = signal(false);
  readonly saved = signal<SaveOutcome | null>(null);
  readonly refusal = signal<string | null>(null);
  /** How many changes the file on show has yet to catch up with. */
  readonly pending = signal(0);

  constructor(
    private readonly editor: Editor,
    readonly format: Format,
    readonly title: string,
  ) {
    void this.remake();
  }

  choose(id: string, keep: boolean | null): Promise<void> {
    return this.remake(() => this.editor.link.request("ChooseStatement", { id, keep }));
  }

  keepKeys(keep: boolean): Promise<void> {
    this.keepsKeys.value = keep;
    return this.remake();
  }

  rename(name: string): void {
    this.typedName.value = name;
    this.saved.value = this.refusal.value = null;
  }

  save(file: ExportedFile, replace: string | null = null): Promise<void> {
    return this.attempt(async () => {
      const filename = this.filename.value.trim();
      this.saved.value = await this.editor.link.request("SaveExport", { file: file.id, filename, replace });
    });
  }

  download(file: ExportedFile): void {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([file.text], { type: "application/octet-stream" }));
    link.download = this.filename.value.trim() || file.filename;
    link.click();
    URL.revokeObjectURL(link.href);
  }

  check(file: ExportedFile): Promise<void> {
    return this.attempt(() => this.editor.link.request("CheckExport", { file: file.id }));
  }

  endCheck(): void {
    // With no kernel, there is no check to end.
    if (this.format === "py") this.editor.link.request("EndCheck", {}).catch(() => {});
  }

  private async remake(change?: () => Promise<unknown>): Promise<void> {
    const { cells, link } = this.editor;
    this.pending.value++;
    await this.attempt(() =>
      cells.change(async () => {
        this.endCheck();
        await change?.();
        this.file.value = await link.request("Export", { format: this.format, keep_keys: this.keepsKeys.value });
      }),
    );
    this.pending.value--;
  }

  private async attempt(action: () => Promise<unknown>): Promise<void> {
    this.saved.value = null;
    await attempt(action(), this.refusal);
  }
}
