/** What the panes of several sorts of element have in common. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { actionsOf } from "../canvas/actions";
import { callableOption, isFreeName, useCatalog } from "../canvas/catalog";
import { namesFromBelow } from "../canvas/cellOrder";
import { type Box, drawingOf, endsOf, type Item, type Link, spell } from "../canvas/drawing";
import { idOf } from "../canvas/elements";
import { type Edit, useEditor } from "../editor";
import type { CallableInfo } from "../protocol";
import { useQuery } from "../run/query";
import { Button } from "../ui";
import { ExpressionField, Section, TextField } from "./fields";

export const KINDS: ["decision" | "flow", string][] = [
  ["decision", "decision: takes one edge"],
  ["flow", "flow: takes every edge"],
];

/** The pane's heading, a link to the element's line, and whatever is wrong with the element. */
export function Heading({ title, item, children }: { title: string; item?: Item; children?: ComponentChildren }) {
  const editor = useEditor();
  const line = item && "line" in item ? item.line : null;
  const problems = item && "problems" in item ? item.problems : [];
  return (
    <>
      <div class="dz-line dz-properties-head">
        <h2>{title}</h2>
        {line !== null && (
          <Button kind="quiet" label={`Show line ${line}`} onClick={() => editor.showLine(line)}>
            line {line}
          </Button>
        )}
        {children}
      </div>
      {item && "by_code" in item && item.by_code && (
        <p class="dz-hint">Made by the loop or helper at line {line}. Change it there.</p>
      )}
      {problems.map((problem) => (
        <p key={problem} class="dz-fault">
          {problem}
        </p>
      ))}
    </>
  );
}

export function DeleteButton({ items }: { items: readonly Item[] }) {
  const actions = actionsOf(useEditor());
  return (
    <Button kind="danger" onClick={() => actions.remove(items)}>
      Delete
    </Button>
  );
}

export function NameField({ box, disabled }: { box: Box; disabled?: boolean }) {
  const actions = actionsOf(useEditor());
  return (
    <TextField
      first
      label="Name"
      value={box.name}
      disabled={disabled}
      onCommit={(to) => actions.rename(box, to.trim())}
    />
  );
}

/** What nodes take and give. It is asked for again whenever the graph changes or a cell runs. */
export function useDescriptions(...nodes: string[]): (CallableInfo | null | undefined)[] {
  const editor = useEditor();
  const cellsRun = editor.link.topic("DocumentState").value?.cells_run;
  // Without an answer there are no suggestions, and everything can still be typed.
  return useQuery("DescribeNodes", { nodes }, drawingOf(editor).view.value, cellsRun).answer ?? [];
}

interface CallableProps {
  label: string;
  value: string;
  placeholder: string;
  disabled?: boolean;
  /** Whether a name that is free offers to write a function. */
  canBeNew?: boolean;
  /** Chooses and orders the notebook's callables. */
  offer?(callables: CallableInfo[]): CallableInfo[];
  /** `first` holds the edit that writes the function, if it is a new one. */
  onCommit(expression: string, ...first: Edit[]): unknown;
}

/** A callable: picked from the notebook's, typed as an expression, or written new. */
export function CallableField({ offer = (all) => all, canBeNew = true, ...props }: CallableProps) {
  const [isOpen, setOpen] = useState(false);
  const catalog = useCatalog(isOpen);
  const editor = useEditor();
  const fromBelow = isOpen ? namesFromBelow(editor) : new Set<string>();
  const writeNew = (name: string) => ({
    title: `Write a new function ${name}`,
    value: name,
    pick: () => props.onCommit(name, { op: "add_function", name }),
  });
  return (
    <ExpressionField
      {...props}
      onOpen={setOpen}
      suggestions={offer(catalog?.callables ?? []).map((info) => callableOption(info, fromBelow))}
      more={(typed) => (canBeNew && catalog && isFreeName(typed, catalog) ? [writeNew(typed)] : [])}
    />
  );
}

const ERROR_TYPES = [
  { title: "Exception", tag: "any error" },
  { title: "TimeoutError", tag: "also the node's time-out" },
  { title: "ConnectionError" },
  { title: "ValueError" },
];

/** A type of exception, or several with commas between them. */
export function ErrorTypesField(props: Omit<CallableProps, "offer">) {
  return <ExpressionField {...props} suggestions={ERROR_TYPES} />;
}

export function LinkList({ title, links }: { title: string; links: Link[] }) {
  const drawing = drawingOf(useEditor());
  if (links.length === 0) return null;
  return (
    <Section title={title}>
      <div class="dz-rows">
        {links.map((link) => (
          <button key={idOf(link)} class="dz-row dz-clipped" type="button" onClick={() => drawing.select(link)}>
            {endsOf(link).map(spell).join(" → ")} <span class="dz-option-detail">{link.caption}</span>
          </button>
        ))}
      </div>
    </Section>
  );
}
