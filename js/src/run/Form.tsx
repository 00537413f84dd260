import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useEditor } from "../editor";
import { Refusal } from "../link/link";
import { Button } from "../ui";

interface Props {
  label: string;
  /** Gets the named fields, and the name of the button that was pressed. */
  onSubmit(field: (name: string) => string, button: string): Promise<unknown>;
  /** Makes it a form that the user opened: it takes the focus, and closes on Escape or success. */
  onClose?(): void;
  class?: string;
  children: ComponentChildren;
}

/** A form that shows the kernel's refusal in place and keeps what was typed. */
export function Form({ label, onSubmit, onClose, children, class: extra = "" }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const refusal = useSignal<string | null>(null);
  const sending = useRef(false);
  const { circumstances } = useEditor();
  useEffect(() => circumstances.subscribe(() => (refusal.value = null)), []);

  useLayoutEffect(() => {
    if (!onClose) return;
    const first = form.current?.querySelector<HTMLInputElement>("input, textarea");
    first?.focus({ preventScroll: true });
    first?.select();
    form.current?.scrollIntoView({ block: "nearest" });
  }, []);

  const close = () => {
    // Left on a removed element, the focus would fall to the notebook, whose keys delete cells.
    if (onClose) form.current?.closest<HTMLElement>("[data-designer]")?.focus({ preventScroll: true });
    onClose?.();
  };

  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    if (sending.current) return;
    const fields = new FormData(event.target as HTMLFormElement);
    sending.current = true;
    try {
      await onSubmit((name) => String(fields.get(name) ?? ""), event.submitter?.getAttribute("name") ?? "");
      refusal.value = null;
      close();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusal.value = error.message;
    } finally {
      sending.current = false;
    }
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const isPlainEnter = event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (event.key === "Escape" && onClose) close();
    else if (isPlainEnter && event.target instanceof HTMLTextAreaElement) form.current?.requestSubmit();
    else return;
    event.preventDefault();
  };

  return (
    <form
      ref={form}
      class={`dz-form ${extra}`}
      aria-label={label}
      onSubmit={submit}
      onKeyDown={onKeyDown}
      onReset={close}
    >
      {children}
      <Refused reason={refusal.value} />
    </form>
  );
}

export function SubmitOrCancel({ title = "Save" }: { title?: string }) {
  return (
    <>
      <Button kind="primary" type="submit">
        {title}
      </Button>
      <Button type="reset">Cancel</Button>
    </>
  );
}

export function Refused({ reason }: { reason: string | null | undefined }) {
  return reason ? (
    <p class="dz-refused" role="alert">
      {reason}
    </p>
  ) : null;
}
