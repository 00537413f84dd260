import "./panes.css";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useEditor } from "../editor";
import { CodeEditor } from "./CodeEditor";

export function CodePane() {
  const editor = useEditor();
  const holder = useRef<HTMLDivElement>(null);
  const buffer = editor.document.value?.buffer;
  const code = useMemo(() => (buffer === undefined ? undefined : new CodeEditor(editor, buffer)), [editor, buffer]);
  useLayoutEffect(() => (holder.current ? code?.mount(holder.current) : undefined), [code]);
  return <div ref={holder} class="dz-code-pane" />;
}
