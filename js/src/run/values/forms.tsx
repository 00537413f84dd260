import type { ComponentChildren } from "preact";
import { useEditor } from "../../editor";
import type { Value } from "../../protocol";
import { Button } from "../../ui";
import { Form, Refused } from "../Form";
import { useQuery } from "../query";

interface EditProps {
  name: string;
  value: Value;
  /** The expression to start from when the value has no literal form. */
  fallback: string;
  onSave(expression: string, field: (name: string) => string): Promise<unknown>;
  onClose(): void;
  children?: ComponentChildren;
}

export function EditForm({ name, value, fallback, onSave, onClose, children }: EditProps) {
  const { answer: literal, refusal } = useQuery("ReadLiteral", { handle: value.handle });
  if (literal === undefined) return <Refused reason={refusal} />;
  return (
    <Form label={`Edit ${name}`} class="dz-card" onSubmit={(field) => onSave(field("value"), field)} onClose={onClose}>
      <textarea
        class="dz-input dz-code dz-expression"
        name="value"
        aria-label={`New value of ${name}`}
        placeholder="a Python expression"
        spellcheck={false}
        defaultValue={literal ?? fallback}
      />
      {children}
      <div class="dz-line">
        <Button kind="primary" type="submit">
          Save
        </Button>
        <Button type="reset">Cancel</Button>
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
      <input
        class="dz-input dz-code"
        name="name"
        aria-label="Variable name"
        required
        spellcheck={false}
        defaultValue={/^[a-z]\w*$/i.test(name) ? name : "value"}
      />
      <div class="dz-line">
        <Button kind="primary" type="submit">
          Set variable
        </Button>
        <Button type="reset">Cancel</Button>
        <label>
          <input type="checkbox" name="overwrite" /> Replace
        </label>
      </div>
    </Form>
  );
}
