/** The controls of the Properties pane. Each shows the kernel's value, and the user's while an edit is on its way. */

import type { ComponentChildren, ComponentProps, ComponentType } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Option, search, useOptions } from "../canvas/Combobox";
import { Dropdown, TextInput } from "../ui";

/** The value to show, and a way to change it that shows the new one at once and takes it back if it is refused. */
export function usePending<T>(value: T, commit: (value: T) => unknown): [T, (value: T) => Promise<unknown>] {
  const [pending, setPending] = useState<{ value: T }>();
  const change = async (wanted: T) => {
    const mine = { value: wanted };
    setPending(mine);
    try {
      return await commit(wanted);
    } finally {
      setPending((latest) => (latest === mine ? undefined : latest));
    }
  };
  return [pending ? pending.value : value, change];
}

function Field({ label, first, children }: { label: string; first?: boolean; children: ComponentChildren }) {
  return (
    <div class="dz-field" data-first={first || undefined}>
      <span aria-hidden="true">{label}</span>
      {children}
    </div>
  );
}

export function Section({ title, children, ...rest }: ComponentProps<"fieldset"> & { title: string }) {
  return (
    <fieldset class="dz-section" {...rest}>
      <legend>{title}</legend>
      <div class="dz-form">{children}</div>
    </fieldset>
  );
}

export function Hint({ children }: { children: ComponentChildren }) {
  return <p class="dz-hint">{children}</p>;
}

export function Doc({ code, children }: { code: string; children?: ComponentChildren }) {
  return (
    <p class="dz-doc">
      <code>{code}</code>
      {children}
    </p>
  );
}

interface Control<T> {
  label: string;
  value: T;
  disabled?: boolean;
  onCommit(value: T): unknown;
}

/** A `caption` is shown in place of a label that only makes sense when read aloud. */
type Captioned<T> = Control<T> & { caption?: string };

export function Check({ label, caption, value, disabled, onCommit, code }: Captioned<boolean> & { code?: string }) {
  const [checked, change] = usePending(value, onCommit);
  return (
    <label class="dz-check">
      <input
        type="checkbox"
        aria-label={label}
        checked={checked}
        disabled={disabled}
        onChange={(event) => change(event.currentTarget.checked)}
      />
      {caption ?? label} {code && <span class="dz-option-detail">{code}</span>}
    </label>
  );
}

export function Select<T extends string>({
  caption,
  value,
  onCommit,
  ...rest
}: Captioned<T> & { options: (T | [T, string])[] }) {
  const [chosen, change] = usePending(value, onCommit);
  return (
    <Field label={caption ?? rest.label}>
      <Dropdown class="dz-input" {...rest} value={chosen} onPick={change} />
    </Field>
  );
}

export interface Suggestion extends Option {
  /** What picking it commits, if not its title. */
  value?: string;
  /** Takes the place of committing. */
  pick?(): unknown;
}

interface SuggestProps extends Control<string> {
  placeholder?: string;
  suggestions?: readonly Suggestion[];
  /** Further suggestions made from the typed text. */
  more?(typed: string): Suggestion[];
  onOpen?(isOpen: boolean): void;
}

/** The height of a list's margin and border, and of a gap beyond it. */
const LIST_EDGES = 8;

/** What the pane that scrolls an element shows. */
function paneAround(element: HTMLElement): DOMRect {
  const parent = element.parentElement;
  if (parent && getComputedStyle(element).overflowY === "visible") return paneAround(parent);
  return element.getBoundingClientRect();
}

/** Keeps a box's list within its pane: upwards if there is more room there, since scrolling would move the box. */
function useRoomForList() {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const list = holder.current?.querySelector<HTMLElement>(".dz-options");
    if (!holder.current || !list) return;
    const [box, pane] = [holder.current.getBoundingClientRect(), paneAround(holder.current)];
    const [above, below] = [box.top - pane.top - LIST_EDGES, pane.bottom - box.bottom - LIST_EDGES];
    const isUp = list.scrollHeight > below && above > below;
    list.toggleAttribute("data-up", isUp);
    list.style.setProperty("--dz-room", `${isUp ? above : below}px`);
  });
  return holder;
}

/** A line of code with suggestions. Enter or leaving commits what was typed, and refused text stays to be mended. */
export function Suggest({ label, value, onCommit, suggestions = [], more, onOpen, ...rest }: SuggestProps) {
  const [draft, setDraft] = useState<{ text: string; status?: "sent" | "refused" }>();
  const [isOpen, setIsOpen] = useState(false);
  const holder = useRoomForList();
  const setOpen = (open: boolean) => {
    setIsOpen(open);
    onOpen?.(open);
  };
  const commit = async (text: string, action = () => onCommit(text.trim())) => {
    const sent = { text, status: "sent" } as const;
    setOpen(false);
    setDraft(sent);
    const isRefused = text !== value && (await action()) === false;
    setDraft((latest) => (latest !== sent ? latest : isRefused ? { text, status: "refused" } : undefined));
  };
  const pick = (picked: Suggestion) => commit(picked.value ?? picked.title, picked.pick);
  const typed = draft?.text.trim() ?? "";
  const options = useOptions(isOpen ? [...search(suggestions, typed), ...(more?.(typed) ?? [])] : [], -1, pick);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") setOpen(true);
    options.onArrow(event);
    if (event.key === "Enter") {
      if (options.active) void pick(options.active);
      else if (draft && draft.status !== "sent") void commit(draft.text);
      options.reset();
    } else if (event.key === "Escape" && ((draft && draft.status !== "sent") || options.list)) {
      event.preventDefault();
      setDraft(undefined);
      setOpen(false);
    }
  };
  return (
    <div ref={holder} class="dz-suggest">
      <input
        {...options.inputProps}
        {...rest}
        class="dz-input dz-code"
        aria-label={label}
        aria-invalid={draft?.status === "refused"}
        value={draft?.text ?? value}
        onFocus={() => setOpen(true)}
        onClick={() => setOpen(true)}
        onInput={(event) => {
          setDraft({ text: event.currentTarget.value });
          setOpen(true);
          options.reset();
        }}
        onBlur={() => (draft && !draft.status ? commit(draft.text) : setOpen(false))}
        onKeyDown={onKeyDown}
      />
      {options.list}
    </div>
  );
}

/** Code of several lines keeps its line breaks and comments. Leaving the box, or Ctrl+Enter, commits it. */
export function Lines({ label, value, onCommit, disabled }: Control<string>) {
  const [draft, setDraft] = useState<string>();
  const commit = async () => {
    const isRefused = draft !== undefined && draft !== value && (await onCommit(draft)) === false;
    if (!isRefused) setDraft((latest) => (latest === draft ? undefined : latest));
  };
  return (
    <textarea
      class="dz-input dz-code dz-lines"
      aria-label={label}
      spellcheck={false}
      disabled={disabled}
      value={draft ?? value}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void commit();
        else if (event.key === "Escape" && draft !== undefined) setDraft(undefined);
        else return;
        event.preventDefault();
      }}
    />
  );
}

/** An expression: one line with suggestions, or several as they are written. */
function Expression(props: SuggestProps) {
  return props.value.includes("\n") ? <Lines {...props} /> : <Suggest {...props} />;
}

/** The control in a row after its label, or after a `caption`. The `first` takes the focus when the pane is entered. */
function inField<Props extends { label: string }>(Control: ComponentType<Props>) {
  return ({ caption, first, ...props }: Props & { caption?: string; first?: boolean }) => (
    <Field label={caption ?? props.label} first={first}>
      <Control {...(props as Props)} />
    </Field>
  );
}

export const TextField = inField(TextInput);
export const SuggestField = inField(Suggest);
export const ExpressionField = inField(Expression);
