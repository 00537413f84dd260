import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { perEditor, useEditor } from "../editor";
import { Form } from "../run/Form";
import { Button } from "../ui";

const TITLE = "Add this run to a data set";
const FIELDS = [
  ["data_set", "Data set", "a .csv or .jsonl file, or the name of a list"],
  ["input", "Input column", "found from the data set"],
  ["expected", "Expected column", ""],
] as const;

/** The next run mostly goes to the same place. */
const lastChoiceOf = perEditor(() => ({ data_set: "", input: "", expected: "expected" }));

export function DataSetDialog({ onClose }: { onClose(): void }) {
  const editor = useEditor();
  const [dialog, choice, outcome] = [useRef<HTMLDialogElement>(null), lastChoiceOf(editor), useSignal("")];
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector("input")?.focus();
  }, []);
  const add = async (field: (name: string) => string) => {
    for (const [name] of FIELDS) choice[name] = field(name);
    outcome.value = "";
    outcome.value = await editor.link.request("AddToDataSet", { ...choice, replace: field("replace") !== "" });
  };
  return (
    <dialog
      ref={dialog}
      class="dz-export dz-data-set"
      aria-label={TITLE}
      onClose={onClose}
      onKeyDown={(event) => event.stopPropagation()}
    >
      <header class="dz-line">
        <strong class="dz-grow">{TITLE}</strong>
        <Button label="Close" kind="quiet" onClick={() => dialog.current?.close()}>
          ✕
        </Button>
      </header>
      <Form label={TITLE} onSubmit={add}>
        <p class="dz-muted">Its input becomes a row, and its output becomes what that row expects.</p>
        {FIELDS.map(([name, title, hint]) => (
          <label key={name}>
            {title}
            <input class="dz-input" name={name} defaultValue={choice[name]} placeholder={hint} spellcheck={false} />
          </label>
        ))}
        <div class="dz-line">
          <label class="dz-line dz-grow">
            <input type="checkbox" name="replace" />
            Replace what is already expected of this input
          </label>
          <Button type="submit" kind="primary">
            Add
          </Button>
        </div>
        <p role="status">{outcome.value}</p>
      </Form>
    </dialog>
  );
}
