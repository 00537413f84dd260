import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { useEditor } from "../editor";
import type { RunInputs, Typed } from "../protocol";
import { Button } from "../ui";
import { Form } from "./Form";
import { useQuery } from "./query";
import { useRun } from "./run";
import { WholeValue } from "./values/ValueTree";

const MODES = { auto: "Literal or text", text: "Text", python: "Python expression" } as const;

export function InputPane() {
  const state = useRun().state.value;
  const inputs = useEditor().link.topic("RunInputs").value;
  if (state?.status === "waiting") return <Question />;
  return inputs ? <Inputs saved={inputs} /> : null;
}

function Question() {
  const editor = useEditor();
  const run = useRun();
  const { question, node } = run.state.value ?? {};
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const root = holder.current?.closest("[data-designer]");
    // A question can come while the user is typing in a cell, or in another box of this editor.
    const focused = document.activeElement;
    const free = focused === document.body || (root?.contains(focused) && focused?.matches("button, [data-designer]"));
    if (free) holder.current?.querySelector("textarea")?.focus({ preventScroll: true });
  }, [editor]);
  return (
    <div ref={holder} class="dz-columns">
      <section aria-label="Question">
        <h2 class="dz-heading">{node?.join(".")} asks</h2>
        {question && <WholeValue path="question" value={question} />}
      </section>
      <Form label="Answer the question" class="dz-typed-form" onSubmit={() => run.answer()}>
        <TypedField
          label="Answer"
          value={run.answerDraft.value}
          placeholder="Enter sends; Shift+Enter starts a new line"
          onInput={(value) => {
            run.answerDraft.value = value;
          }}
        />
        <Button kind="primary" type="submit">
          Send
        </Button>
      </Form>
    </div>
  );
}

function Inputs({ saved }: { saved: RunInputs }) {
  const run = useRun();
  const draft = useSignal<Pick<RunInputs, "input" | "state"> | null>(null);
  const { input, state } = draft.value ?? saved;
  const change = (next: Pick<RunInputs, "input" | "state">) => {
    draft.value = next;
    run.saveInputs(next.input, next.state);
  };
  const { status, steps } = run.state.value ?? {};
  return (
    <div class="dz-columns">
      <div class="dz-typed-form">
        <TypedField
          label="Run input"
          value={input}
          placeholder={saved.given_input ?? 'Some text, or a literal such as {"topic": "refund"}'}
          onInput={(value) => change({ input: value, state })}
        />
        {status !== "finished" && !!steps && <span class="dz-muted">A change takes effect on Restart.</span>}
      </div>
      <div class="dz-typed-form">
        <TypedField
          label="Initial state"
          value={state}
          placeholder={saved.given_state ?? 'The defaults, or some keys: {"tries": 2}'}
          onInput={(value) => change({ input, state: value })}
        />
      </div>
    </div>
  );
}

interface FieldProps {
  label: string;
  value: Typed;
  placeholder: string;
  onInput(value: Typed): void;
}

function TypedField({ label, value, placeholder, onInput }: FieldProps) {
  const reading = useQuery("Interpret", value.text ? { value } : null);
  return (
    <>
      <div class="dz-line">
        <h2 class="dz-heading">{label}</h2>
        <span class="dz-muted dz-grow" title={reading.refusal ?? undefined}>
          {reading.refusal ? <span class="dz-failed">{reading.refusal}</span> : reading.answer}
        </span>
        <select
          class="dz-select"
          aria-label={`How to read the ${label.toLowerCase()}`}
          value={value.mode}
          onChange={(event) => onInput({ ...value, mode: event.currentTarget.value as keyof typeof MODES })}
        >
          {Object.entries(MODES).map(([mode, title]) => (
            <option key={mode} value={mode}>
              {title}
            </option>
          ))}
        </select>
      </div>
      <textarea
        class="dz-input dz-code"
        aria-label={label}
        spellcheck={false}
        placeholder={placeholder}
        value={value.text}
        onInput={(event) => onInput({ ...value, text: event.currentTarget.value })}
      />
    </>
  );
}
