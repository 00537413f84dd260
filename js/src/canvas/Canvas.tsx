import "./canvas.css";
import { useComputed } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useEditor } from "../editor";
import { Breadcrumb } from "../shell/Breadcrumb";
import { Notice } from "../shell/Notice";
import { Button } from "../ui";
import { focusedElement } from "../ui/focusedElement";
import { actionsOf } from "./actions";
import { namesFromBelow } from "./cellOrder";
import { useSingleClicks } from "./clicks";
import { paste, pressKey, tidy, toggleState, turn } from "./commands";
import { describe, drawingOf, isLink, type Point } from "./drawing";
import { holdStill } from "./holdStill";
import { Minimap } from "./Minimap";
import { OpenPopup, usePlacement } from "./Popups";
import { Starters } from "./Starters";
import { Stage } from "./stage";
import { ZOOM_STEP } from "./viewport";

/** The stage starts once its surface has a size: a notebook may build an output before it puts it on the page. */
function useStage() {
  const editor = useEditor();
  const ref = useRef<HTMLDivElement>(null);
  const [stage, setStage] = useState<Stage>();
  useLayoutEffect(() => {
    const surface = ref.current as HTMLElement;
    const [under, graph, over] = [...surface.children] as [HTMLCanvasElement, HTMLElement, HTMLCanvasElement];
    let made: Stage | undefined;
    const observer = new ResizeObserver(() => {
      if (surface.clientWidth === 0 || surface.clientHeight === 0) return;
      made ??= new Stage(editor, { surface, under, graph, over });
      made.viewport.resize();
      setStage(made);
    });
    // Browsers differ on which element gets a paste when none is editable.
    const onPaste = (event: ClipboardEvent) => {
      if (!made || focusedElement() !== surface) return;
      event.preventDefault();
      event.stopPropagation();
      void paste(made, event.clipboardData?.getData("text/plain"));
    };
    observer.observe(surface);
    window.addEventListener("paste", onPaste, true);
    return () => {
      window.removeEventListener("paste", onPaste, true);
      observer.disconnect();
      made?.destroy();
    };
  }, [editor]);
  return [ref, stage] as const;
}

/** Tells the viewport what the pointer is doing, and holds the canvas still when an edit is written to a cell. */
function useSteadiness(stage: Stage | undefined) {
  useLayoutEffect(() => {
    if (!stage) return;
    const { editor, layers, viewport } = stage;
    const canvas = layers.surface.parentElement as HTMLElement;
    const listeners = new AbortController();
    const options = { capture: true, signal: listeners.signal };
    canvas.addEventListener("pointermove", () => (viewport.isUnderPointer = true), options);
    canvas.addEventListener("pointerleave", () => (viewport.isUnderPointer = false), { signal: options.signal });
    canvas.addEventListener("pointerdown", () => (viewport.isDragging = viewport.isUnderPointer = true), options);
    // The release of a right click may go to the browser's own menu.
    for (const type of ["pointerup", "pointercancel", "contextmenu"])
      addEventListener(type, () => (viewport.isDragging = false), options);

    let release = () => {};
    const beforeWrite = () => {
      release();
      if (!canvas.closest("[data-designer]")?.matches(":hover, :focus-within")) return;
      release = holdStill(canvas, (down) => viewport.isUnderPointer && viewport.panBy({ x: 0, y: -down }));
    };
    editor.cells.beforeWrite.add(beforeWrite);
    return () => {
      listeners.abort();
      editor.cells.beforeWrite.delete(beforeWrite);
      release();
    };
  }, [stage]);
}

function BuildTools({ stage }: { stage: Stage }) {
  const { editor } = stage;
  const history = editor.document.value;
  return (
    <>
      <div class="dz-joined">
        <Button label="Add node" aria-keyshortcuts="A" onClick={() => stage.open({ type: "add-node" })}>
          + Add node
        </Button>
        <Button label="Add state key" aria-keyshortcuts="K" onClick={() => stage.open({ type: "add-key" })}>
          + State key
        </Button>
      </div>
      <div class="dz-joined">
        <Button label="Undo" disabled={!history?.can_undo} onClick={() => editor.undo()}>
          ↶
        </Button>
        <Button label="Redo" disabled={!history?.can_redo} onClick={() => editor.redo()}>
          ↷
        </Button>
      </div>
    </>
  );
}

function ViewTools({ stage }: { stage: Stage }) {
  const { viewport } = stage;
  const showsState = stage.drawing.showsState.value;
  const runsDown = useComputed(() => stage.drawing.view.value?.direction === "TB").value;
  return (
    <div class="dz-tools dz-tools-view">
      <div class="dz-joined">
        <Button onClick={() => stage.open({ type: "find" })}>Find</Button>
        {!stage.editor.report.value && (
          <>
            <Button onClick={() => tidy(stage)}>Tidy</Button>
            <Button
              label={runsDown ? "Lay out from left to right" : "Lay out from top to bottom"}
              aria-keyshortcuts="D"
              onClick={() => turn(stage)}
            >
              {runsDown ? "→" : "↓"}
            </Button>
          </>
        )}
        <Button label="State edges" aria-pressed={showsState} onClick={() => toggleState(stage)}>
          State edges <span class={showsState ? "" : "dz-unticked"}>✓</span>
        </Button>
        <Button label="Keys and gestures" onClick={() => stage.open({ type: "help" })}>
          ?
        </Button>
      </div>
      <div class="dz-zoom">
        <Minimap stage={stage} />
        <div class="dz-joined">
          <Button label="Zoom out" aria-keyshortcuts="-" onClick={() => viewport.zoomBy(1 / ZOOM_STEP)}>
            −
          </Button>
          <Button aria-keyshortcuts="F" onClick={() => viewport.fit()}>
            Fit
          </Button>
          <Button label="Zoom in" aria-keyshortcuts="=" onClick={() => viewport.zoomBy(ZOOM_STEP)}>
            +
          </Button>
        </div>
      </div>
    </div>
  );
}

/** What to do next, for as long as there is little to see. */
function Advice({ stage }: { stage?: Stage }) {
  const editor = useEditor();
  const view = drawingOf(editor).view.value;
  if (!view) return <p class="dz-advice dz-advice-alone">Waiting for the kernel…</p>;
  if (!view.has_graph) {
    return (
      <div class="dz-advice dz-advice-alone">
        <p>There is no graph here yet. Mend the problem listed below, or begin one.</p>
        <Button kind="primary" onClick={() => actionsOf(editor).apply({ op: "new_graph" })}>
          New graph
        </Button>
      </div>
    );
  }
  const steps = view.nodes.filter((node) => !node.role).length;
  if (!view.complete) return <p class="dz-advice">Run the cell to see what its loops and helpers add.</p>;
  if (view.edges.length > 0 || editor.report.value) return null;
  if (stage && steps === 0 && !view.state) return <Starters stage={stage} />;
  const next = steps ? "Point at a node and drag its + to the one that follows." : "Add a node, or drag from Start.";
  return <p class="dz-advice">{next}</p>;
}

/** It stays for as long as it is true, and goes when a cell is moved. */
function OrderWarning() {
  const editor = useEditor();
  const [, setMoves] = useState(0);
  useEffect(() => {
    const changed = editor.cells.notebook?.changed;
    const onChange = (_: unknown, change: { cellsChange?: unknown }) => change.cellsChange && setMoves((n) => n + 1);
    changed?.connect(onChange);
    return () => changed?.disconnect(onChange);
  }, [editor]);
  const below = namesFromBelow(editor);
  const late = drawingOf(editor).view.value?.needs.filter((name) => below.has(name)) ?? [];
  if (late.length === 0) return null;
  const names = `${late.join(", ")} ${late.length > 1 ? "are" : "is"}`;
  return (
    <Notice
      text={`Run All will stop with a NameError: ${names} defined below this graph's cell. Move that above it.`}
    />
  );
}

function Tooltip({ at, lines, isBeside }: { at: Point; lines: string[]; isBeside: boolean }) {
  return (
    <div ref={usePlacement(at, isBeside ? undefined : "centre")} class="dz-floating dz-tooltip" role="tooltip">
      {lines.join("\n")}
    </div>
  );
}

/** The whole condition and mapping of the selected link, in a corner where it covers neither of its ends. */
function Detail() {
  const [item, ...others] = drawingOf(useEditor()).selected.value;
  if (!item || !isLink(item) || others.length > 0) return null;
  return <p class="dz-floating dz-tooltip dz-detail">{item.detail}</p>;
}

function Floating({ stage }: { stage: Stage }) {
  const [popup, tooltip] = [stage.popup.value, stage.tooltip.value];
  return popup ? <OpenPopup stage={stage} popup={popup} /> : tooltip && <Tooltip {...tooltip} />;
}

/** The picture is pixels, so a screen reader is told of the selection in words. */
function Announcement() {
  const selected = drawingOf(useEditor()).selected.value;
  const [item] = selected;
  const problems = item && "problems" in item ? item.problems : [];
  const one = item && [`Selected ${describe(item)}.`, ...problems].join(" ");
  return (
    <p class="dz-unseen" aria-live="polite" data-selection>
      {selected.length > 1 ? `Selected ${selected.length} elements.` : one}
    </p>
  );
}

export function Canvas() {
  const [surface, stage] = useStage();
  useSteadiness(stage);
  const editor = useEditor();
  const hasGraph = drawingOf(editor).view.value?.has_graph;
  return (
    <div class="dz-column dz-canvas-frame">
      <div class="dz-canvas" {...useSingleClicks(".dz-popup :is(button, [role=option]), .dz-advice button")}>
        <div
          ref={surface}
          class="dz-surface"
          role="application"
          aria-label="Canvas"
          aria-description="The arrow keys select nodes. Press ? for all keys."
          // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes the keyboard.
          tabIndex={0}
          onKeyDown={(event) => stage && pressKey(stage, event)}
        >
          <canvas />
          <div class="dz-graph" />
          <canvas />
        </div>
        <Advice stage={stage} />
        <div class="dz-tools dz-tools-build">
          {stage && hasGraph && !editor.library.value && <BuildTools stage={stage} />}
          <Breadcrumb />
        </div>
        {stage && hasGraph && <ViewTools stage={stage} />}
        <Detail />
        {stage && <Floating stage={stage} />}
        <Announcement />
      </div>
      <OrderWarning />
    </div>
  );
}
