import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEditor } from "../../editor";
import type { Editable, Value } from "../../protocol";
import { CodeInput, Dropdown } from "../../ui";
import { Form, Refused, SubmitOrCancel } from "../Form";
import { useQuery } from "../query";

const MODES = [
  ["text", "as text"],
  ["python", "as Python"],
] as const;

interface EditProps {
  name: string;
  value: Value;
  /** The expression to start from when the value has no literal form. */
  fallback: string;
  onSave(expression: string, field: (name: string) => string): Promise<unknown>;
  onClose(): void;
  children?: ComponentChildren;
}

export function EditForm(props: EditProps) {
  const { answer, refusal } = useQuery("ReadEditable", { handle: props.value.handle });
  if (!answer) return <Refused reason={refusal} />;
  return <FilledForm key={JSON.stringify(answer)} {...props} start={answer} />;
}

/** Text is edited as it is, and anything else as Python. */
function FilledForm({ name, fallback, onSave, onClose, children, start }: EditProps & { start: Editable }) {
  const starts = { text: start.text ?? "", python: start.literal ?? fallback };
  const mode = useSignal<keyof typeof starts>(start.text === null ? "python" : "text");
  const typed = useSignal<string | null>(null);
  const text = typed.value ?? starts[mode.value];
  // A JSON string is also a Python string.
  const save = (field: (name: string) => string) => onSave(mode.value === "text" ? JSON.stringify(text) : text, field);
  return (
    <Form label={`Edit ${name}`} class="dz-card" onSubmit={save} onClose={onClose}>
      <textarea
        class="dz-input dz-code dz-lines dz-expression"
        aria-label={`New value of ${name}`}
        placeholder={mode.value === "text" ? "empty text" : "a Python expression"}
        spellcheck={false}
        value={text}
        onInput={(event) => {
          typed.value = event.currentTarget.value;
        }}
      />
      {children}
      <div class="dz-line">
        <SubmitOrCancel />
        <Dropdown label="Take it as" value={mode.value} options={MODES} onPick={(to) => (mode.value = to)} />
      </div>
    </Form>
  );
}

export function SendForm({ name, value, onClose }: { name: string; value: Value; onClose(): void }) {
  const { link } = useEditor();
  const send = (field: (name: string) => string) =>
    link.request("SendToNotebook", {
      handle: value.handle,
      name: field("name").trim(),
      overwrite: !!field("overwrite"),
    });
  return (
    <Form label="Send to the notebook" class="dz-card" onSubmit={send} onClose={onClose}>
      <CodeInput name="name" label="Variable name" required defaultValue={/^[a-z]\w*$/i.test(name) ? name : "value"} />
      <div class="dz-line">
        <SubmitOrCancel title="Set variable" />
        <label>
          <input type="checkbox" name="overwrite" /> Replace
        </label>
      </div>
    </Form>
  );
}
