import "./shell.css";
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { useEditor } from "../editor";
import { ExportMenu } from "../export/ExportMenu";
import { RunToolbar } from "../run/RunToolbar";
import { Button } from "../ui";
import { catchFallingFocus, keepShortcutsAway } from "../ui/focus";
import { useIsCopy } from "./copies";
import { SyncStatus } from "./Sync";
import { saveWithEdits } from "./saving";
import { theme } from "./theme";
import { Workspace } from "./Workspace";

function isTyping(target: EventTarget | null): boolean {
  return target instanceof HTMLElement && (target.isContentEditable || target.matches("input, textarea"));
}

function keyOf(event: KeyboardEvent): string {
  return (event.ctrlKey || event.metaKey ? "mod+" : "") + event.key.toLowerCase();
}

/** `save` is absent where the page cannot reach its notebook. */
export function Shell({ save }: { save?: () => Promise<void> }) {
  const editor = useEditor();
  const root = useRef<HTMLElement>(null);
  const full = useSignal(false);
  const isCopy = useIsCopy(root);
  useEffect(() => catchFallingFocus(root.current as HTMLElement), []);

  // A popover is drawn above the whole page, which `position: fixed` is not inside a notebook's contained panels.
  const setFull = (wanted: boolean) => {
    if (!root.current) return;
    root.current.popover = wanted ? "manual" : null;
    if (wanted) root.current.showPopover();
    full.value = wanted;
  };

  const onKeyDownCapture = (event: KeyboardEvent) => {
    if (!save || keyOf(event) !== "mod+s" || event.shiftKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) void saveWithEdits(editor, save);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const key = keyOf(event);
    if (key === "mod+s" && !save) return; // It is for the page around us.
    event.stopPropagation();
    if (event.defaultPrevented || isCopy) return;
    if (key === "escape" && full.value) setFull(false);
    else if (key === "mod+z" && !isTyping(event.target)) void (event.shiftKey ? editor.redo() : editor.undo());
    else if (key === "mod+y" && !isTyping(event.target)) void editor.redo();
    else return;
    event.preventDefault();
  };

  return (
    <section
      ref={root}
      class="dz-root dz-column"
      aria-label="Graph designer"
      tabIndex={-1}
      data-designer
      data-status={editor.status.value}
      data-active-node={editor.activeNode.value ?? ""}
      data-theme={theme.value}
      data-lm-suppress-shortcuts="true"
      data-jp-suppress-context-menu
      onFocusIn={keepShortcutsAway}
      onKeyDown={onKeyDown}
      onKeyDownCapture={onKeyDownCapture}
    >
      <header class="dz-header">
        <div class="dz-header-run" inert={isCopy}>
          <RunToolbar />
        </div>
        <SyncStatus isCopy={isCopy} />
        <div class="dz-line dz-header-end" inert={isCopy}>
          <ExportMenu />
          <Button label="Full screen" aria-pressed={full.value} onClick={() => setFull(!full.value)}>
            ⤢
          </Button>
        </div>
      </header>
      <Workspace isFull={full.value} inert={isCopy} />
    </section>
  );
}
