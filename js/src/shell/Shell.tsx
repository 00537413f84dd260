import "./shell.css";
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { Canvas } from "../canvas/Canvas";
import { useEditor } from "../editor";
import { CodePane } from "../panes/CodePane";
import { ProblemsPane } from "../panes/ProblemsPane";
import { Properties } from "../properties/Properties";
import { BreakpointCount, BreakpointsPane, InputPane, RunToolbar, StatePane, TraceBar, TracePane } from "../run";
import { Button, Tabs } from "../ui";
import { Breadcrumb } from "./Breadcrumb";
import { ExportMenu, ExportNotice } from "./Export";
import { Notice } from "./Notice";
import { Splitter } from "./Splitter";
import { SyncNotices, SyncStatus } from "./Sync";

function isTyping(target: EventTarget | null): boolean {
  return target instanceof HTMLElement && (target.isContentEditable || target.matches("input, textarea"));
}

export function Shell() {
  const editor = useEditor();
  const root = useRef<HTMLElement>(null);
  const [sideWidth, stageHeight, bottomHeight] = [useSignal(290), useSignal(380), useSignal(200)];
  const full = useSignal(false);

  // A popover is drawn above the whole page, which `position: fixed` is not inside a notebook's contained panels.
  const setFull = (wanted: boolean) => {
    if (!root.current) return;
    root.current.popover = wanted ? "manual" : null;
    if (wanted) root.current.showPopover();
    full.value = wanted;
  };

  const onKeyDown = (event: KeyboardEvent) => {
    event.stopPropagation();
    if (event.defaultPrevented) return;
    const key = (event.ctrlKey || event.metaKey ? "Mod+" : "") + event.key.toLowerCase();
    if (key === "escape" && full.value) setFull(false);
    else if (key === "mod+z" && !isTyping(event.target)) void (event.shiftKey ? editor.redo() : editor.undo());
    else if (key === "mod+y" && !isTyping(event.target)) void editor.redo();
    else return;
    event.preventDefault();
  };

  return (
    <section
      ref={root}
      class="dz-root"
      aria-label="Graph designer"
      tabIndex={-1}
      data-designer
      data-status={editor.status.value}
      data-active-node={editor.activeNode.value ?? ""}
      data-theme={editor.theme.value}
      data-lm-suppress-shortcuts="true"
      data-jp-suppress-context-menu
      onKeyDown={onKeyDown}
    >
      <header class="dz-header">
        <Breadcrumb />
        <div class="dz-header-run">
          <RunToolbar />
        </div>
        <div class="dz-header-end">
          <SyncStatus />
          <ExportMenu />
          <Button label="Full screen" aria-pressed={full.value} onClick={() => setFull(!full.value)}>
            ⤢
          </Button>
        </div>
      </header>
      <div class="dz-middle" style={{ height: `${stageHeight.value}px` }}>
        <div class="dz-stage">
          {editor.document.value && <Canvas />}
          <div class="dz-notices">
            <SyncNotices />
            <ExportNotice />
            {editor.notice.value && (
              <Notice urgent text={editor.notice.value} onDismiss={() => (editor.notice.value = null)} />
            )}
          </div>
        </div>
        <Splitter label="Side pane width" orientation="vertical" size={sideWidth} pane="after" min={200} max={900} />
        <div class="dz-side" style={{ width: `${sideWidth.value}px` }}>
          <Tabs
            label="Inspector"
            active={editor.sideTab}
            tabs={[
              { id: "properties", title: "Properties", content: <Properties /> },
              { id: "state", title: "State", content: <StatePane /> },
              { id: "breakpoints", title: "Breakpoints", badge: <BreakpointCount />, content: <BreakpointsPane /> },
            ]}
          />
        </div>
      </div>
      {full.value ? (
        <Splitter
          label="Lower pane height"
          orientation="horizontal"
          size={bottomHeight}
          pane="after"
          min={36}
          max={900}
        />
      ) : (
        <Splitter
          label="Canvas height"
          orientation="horizontal"
          size={stageHeight}
          pane="before"
          min={180}
          max={1400}
        />
      )}
      <div class="dz-bottom" style={{ height: `${bottomHeight.value}px` }}>
        <Tabs
          label="Panes"
          active={editor.bottomTab}
          end={editor.bottomTab.value === "trace" && <TraceBar />}
          tabs={[
            { id: "trace", title: "Trace", content: <TracePane /> },
            { id: "code", title: "Code", content: <CodePane /> },
            {
              id: "problems",
              title: "Problems",
              badge: editor.document.value?.problems.length,
              content: <ProblemsPane />,
            },
            { id: "input", title: "Input", content: <InputPane /> },
          ]}
        />
      </div>
      {!full.value && (
        <Splitter
          label="Lower pane height"
          orientation="horizontal"
          size={bottomHeight}
          pane="before"
          min={36}
          max={900}
        />
      )}
    </section>
  );
}
