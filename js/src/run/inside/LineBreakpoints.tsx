import "./inside.css";
import { useSignal } from "@preact/signals";
import { useEditor } from "../../editor";
import type { LineBreakpointRow } from "../../protocol";
import { Button, CodeInput } from "../../ui";
import { Form, SubmitOrCancel } from "../Form";
import { useInside } from "./inside";

/** A row of the Breakpoints pane. */
export function LineBreakpoint({ row }: { row: LineBreakpointRow }) {
  const editor = useEditor();
  const inside = useInside();
  const isEditing = useSignal(false);
  const { id, when, missing } = row;
  const place = missing ? `In ${row.function}` : `Line ${row.line} of ${row.function}`;
  const name = `${place}${when ? ` if ${when}` : ""}`;
  if (isEditing.value) {
    const save = (when: string | null) => editor.link.request("SetLineCondition", { id, when });
    return <ConditionForm when={when} onSave={save} onClose={() => (isEditing.value = false)} />;
  }
  return (
    <>
      <input
        type="checkbox"
        aria-label={name}
        checked={row.enabled}
        onChange={({ currentTarget }) =>
          editor.attempt(editor.link.request("EnableBreakpoint", { id, enabled: currentTarget.checked }))
        }
      />
      <button
        type="button"
        class="dz-line-breakpoint"
        title={`Show it in ${row.label}`}
        onClick={() => inside.show({ breakpoint: id })}
      >
        {missing ? "In" : `Line ${row.line} of`} <strong>{row.function}</strong>
        {when && <code class="dz-code dz-muted"> if {when}</code>}
        {missing && <span class="dz-failed"> (its line is gone)</span>}
        <code class="dz-code dz-muted dz-clipped dz-frame-line">{row.text}</code>
      </button>
      <Button kind="quiet" label={`Edit: ${name}`} onClick={() => (isEditing.value = true)}>
        edit
      </Button>
      <Button
        kind="quiet"
        label={`Remove: ${name}`}
        onClick={() => editor.attempt(editor.link.request("RemoveBreakpoints", { ids: [id] }))}
      >
        ✕
      </Button>
    </>
  );
}

interface ConditionProps {
  when: string | null;
  onSave(when: string | null): Promise<unknown>;
  onClose(): void;
}

export function ConditionForm({ when, onSave, onClose }: ConditionProps) {
  const save = (field: (name: string) => string) => onSave(field("when").trim() || null);
  return (
    <Form label="Line breakpoint" class="dz-card dz-condition" onSubmit={save} onClose={onClose}>
      <div class="dz-line">
        <CodeInput
          name="when"
          label="Condition"
          placeholder="stop only if, such as len(docs) == 0"
          defaultValue={when ?? ""}
        />
        <SubmitOrCancel />
      </div>
    </Form>
  );
}
