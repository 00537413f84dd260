import "./run.css";
import type { ReadonlySignal } from "@preact/signals";
import type { RunActions, RunOverlay } from "../canvas/overlay";
import type { Editor } from "../editor";
import { runOf } from "./run";

export { BreakpointCount, BreakpointsPane } from "./BreakpointsPane";
export { InputPane } from "./InputPane";
export { RunToolbar } from "./RunToolbar";
export { StatePane } from "./StatePane";
export { TraceBar, TracePane } from "./trace/TracePane";

export function overlayOf(editor: Editor): ReadonlySignal<RunOverlay> {
  return runOf(editor).overlay;
}

export function runActionsOf(editor: Editor): RunActions {
  return runOf(editor);
}
