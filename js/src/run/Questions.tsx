import "./questions.css";
import { type Signal, signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useEditor } from "../editor";
import type { AnswerField, RunState, Typed, WaitingQuestion } from "../protocol";
import { Button } from "../ui";
import { isFocusFree } from "../ui/focus";
import { focusedElement } from "../ui/focusedElement";
import { Form } from "./Form";
import { useRun } from "./run";
import { TypedField } from "./TypedField";
import { WholeValue } from "./values/ValueTree";

/** Each question that waits, with the control that suits it. After a turn, the box for the next one. */
export function Questions({ state }: { state: RunState }) {
  const run = useRun();
  const holder = useRef<HTMLDivElement>(null);
  const { status, questions, questions_left_out } = state;
  // What is typed for one of several questions stays with it. A lone question has the box that lasts between turns.
  const drafts = useRef(new Map<string, Signal<Typed>>()).current;
  for (const id of drafts.keys()) if (!questions.some((each) => each.id === id)) drafts.delete(id);
  for (const { id } of questions.length > 1 ? questions : [])
    if (!drafts.has(id)) drafts.set(id, signal({ text: "", mode: "auto" }));

  useEffect(() => {
    if (!isFocusFree(holder.current)) return;
    holder.current?.querySelector<HTMLElement>("textarea, input")?.focus({ preventScroll: true });
  }, [status, questions[0]?.id]);

  return (
    <div
      ref={holder}
      class={`dz-questions ${questions.length > 1 ? "dz-several" : ""}`}
      onKeyDownCapture={ignoreBareEnter}
    >
      {(questions.length ? questions : [null]).map((question) => {
        const own = question && drafts.get(question.id);
        return <Card key={own ? question.id : ""} state={state} question={question} draft={own ?? run.answerDraft} />;
      })}
      {questions_left_out > 0 && <p class="dz-empty">{questions_left_out.toLocaleString()} more are waiting.</p>}
    </div>
  );
}

/** A second Enter, or a held one, must not answer the next question unread. It lands in an empty box, which ignores it. */
function ignoreBareEnter(event: KeyboardEvent) {
  const { key, shiftKey, target } = event;
  if (key !== "Enter" || shiftKey || !(target instanceof HTMLElement) || !target.matches("textarea, input")) return;
  const boxes = target.closest("form")?.querySelectorAll<HTMLInputElement>("textarea, input, select[name]") ?? [];
  if (!event.repeat && [...boxes].some((box) => box.value !== "")) return;
  event.preventDefault();
  event.stopPropagation();
}

interface CardProps {
  state: RunState;
  question: WaitingQuestion | null;
  draft: Signal<Typed>;
}

function Card({ state, question, draft }: CardProps) {
  const editor = useEditor();
  const run = useRun();
  const card = useRef<HTMLDivElement>(null);
  const [status, id] = [state.status, question?.id];
  const isOpen = question ? status !== "running" : status === "finished";
  const isLasting = draft === run.answerDraft;
  const choices = question?.choices ?? [];
  const hasOnlyButtons = choices.length > 0 && !!question?.type;

  // Left on a control that goes with its question, the focus would fall to the notebook, whose keys delete cells.
  const leaveControl = () => {
    const box = isLasting && !question?.type && card.current?.querySelector("textarea");
    (box || card.current?.closest<HTMLElement>("[data-designer]"))?.focus({ preventScroll: true });
  };
  const send = async (answer: () => Promise<void>) => {
    if (!isOpen) return;
    const typedIn = focusedElement();
    leaveControl();
    try {
      await answer();
    } catch (refusal) {
      typedIn?.focus({ preventScroll: true });
      throw refusal;
    }
  };
  const sendDraft = () => send(() => run.answerFrom(draft, id));

  const buttons = choices.map(({ title, value }, at) => (
    <Button
      key={value.text}
      kind={at || choices.length > 2 ? "plain" : "primary"}
      title={`Answers ${value.text}`}
      aria-disabled={!isOpen}
      // The second half of a double click would answer the next question, unread.
      onClick={(event) =>
        event.detail <= 1 ? void editor.attempt(send(() => run.answer({ value, question: id }))) : leaveControl()
      }
    >
      {title}
    </Button>
  ));
  const sendButton = (
    <Button
      kind={choices.length ? "plain" : "primary"}
      type="submit"
      aria-disabled={!isOpen}
      onClick={(event) => event.detail > 1 && event.preventDefault()}
    >
      Send
    </Button>
  );
  const said = question?.value ?? state.output;
  const heading = question ? `${question.asker} asks` : status === "finished" ? "The last turn gave" : state.message;

  return (
    <div ref={card} class="dz-columns" data-question={id}>
      <section aria-label="Question" class="dz-column dz-question">
        <div class="dz-line">
          <h2 class="dz-heading dz-grow">{heading}</h2>
          {!hasOnlyButtons && buttons}
          {status === "finished" && (
            <Button kind="quiet" onClick={() => (run.asking.value = run.conversing.value = false)}>
              Input of a new run
            </Button>
          )}
        </div>
        <div class="dz-scroll">
          {question?.text ? (
            <pre class="dz-text dz-preview">{question.text}</pre>
          ) : (
            said && <WholeValue path={`question ${isLasting ? "" : id}`} value={said} />
          )}
        </div>
      </section>
      {hasOnlyButtons ? (
        <div class="dz-answer-buttons">{buttons}</div>
      ) : question?.fields.length ? (
        <ModelForm
          key={question.id}
          question={question}
          onSend={(fields) => send(() => run.answer({ fields, question: id }))}
        >
          {sendButton}
        </ModelForm>
      ) : (
        <Form label="Answer the question" class="dz-typed-form" onSubmit={sendDraft}>
          <TypedField
            label="Answer"
            use={status === "finished" ? "input" : "answer"}
            question={id}
            value={draft.value}
            placeholder={`${question?.type ? `${question.type}. ` : ""}Enter sends; Shift+Enter starts a new line`}
            onInput={(value) => {
              draft.value = value;
            }}
          >
            {sendButton}
          </TypedField>
        </Form>
      )}
    </div>
  );
}

interface ModelFormProps {
  question: WaitingQuestion;
  onSend(fields: Record<string, string>): Promise<void>;
  children: ComponentChildren;
}

function ModelForm({ question: { fields, type }, onSend, children }: ModelFormProps) {
  const submit = (text: (name: string) => string) =>
    onSend(Object.fromEntries(fields.map(({ name }) => [name, text(name)])));
  return (
    <Form label="Answer the question" class="dz-typed-form" onSubmit={submit}>
      <div class="dz-line">
        <h2 class="dz-heading dz-grow">{type}</h2>
        {children}
      </div>
      <div class="dz-answer-fields">
        {fields.map((field) => (
          <FieldControl key={field.name} field={field} />
        ))}
      </div>
    </Form>
  );
}

function FieldControl({ field: { name, title, hint, options, is_required } }: { field: AnswerField }) {
  const shared = { name, title: hint, class: "dz-input", "aria-label": title, "aria-required": is_required };
  return (
    <>
      <span>{is_required ? `${title} *` : title}</span>
      {options.length ? (
        <select {...shared}>
          <option value="">{is_required ? "Choose" : "The default"}</option>
          {options.map(({ title, value }) => (
            <option key={value.text} value={value.text}>
              {title}
            </option>
          ))}
        </select>
      ) : (
        <input {...shared} placeholder={hint} autocomplete="off" spellcheck={false} />
      )}
    </>
  );
}
