import "./inside.css";
import { useEffect, useRef } from "preact/hooks";
import { useEditor } from "../../editor";
import type { LinePrompt } from "../../protocol";
import { Button } from "../../ui";
import { isFocusFree } from "../../ui/focus";
import { Form } from "../Form";

/** Answers `input()` or `getpass()`. What is typed lives only in the box, which goes with its question. */
export function PromptForm({ prompt, stop }: { prompt: LinePrompt; stop: number }) {
  const { link, activeNode } = useEditor();
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (isFocusFree(box.current)) box.current?.focus({ preventScroll: true });
  }, []);
  const send = (field: (name: string) => string) => {
    // Left on a removed box, the focus would fall to the notebook, whose keys delete cells.
    box.current?.closest<HTMLElement>("[data-designer]")?.focus({ preventScroll: true });
    return link.request("AnswerPrompt", { stop, text: field("answer") });
  };
  return (
    <section aria-label="Question" class="dz-stack">
      <h2 class="dz-heading">{activeNode.value} asks</h2>
      <div class="dz-prompt-text">
        <pre class="dz-text dz-preview">
          <span class="dz-muted">{prompt.printed}</span>
          {prompt.text}
        </pre>
      </div>
      <Form label="Answer the question" class="dz-prompt-form" onSubmit={send}>
        <div class="dz-line">
          <input
            ref={box}
            class="dz-input dz-code"
            name="answer"
            aria-label="Answer"
            {...(prompt.is_secret ? { type: "password" } : { type: "text" })}
            placeholder={prompt.is_secret ? "Hidden, and not kept as an answer" : "Enter sends"}
            autocomplete={prompt.is_secret ? "new-password" : "off"}
            spellcheck={false}
            // An empty line is an answer, so a held Enter would answer the next question unread.
            onKeyDown={(event) => event.key === "Enter" && event.repeat && event.preventDefault()}
          />
          <Button kind="primary" type="submit" onClick={(event) => event.detail > 1 && event.preventDefault()}>
            Send
          </Button>
        </div>
      </Form>
    </section>
  );
}
