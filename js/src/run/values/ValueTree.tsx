import "./values.css";
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEditor } from "../../editor";
import type { NamedValue, Value } from "../../protocol";
import { Refused } from "../Form";
import { useQuery } from "../query";
import { useRun } from "../run";
import { EditForm, SendForm } from "./forms";
import { Preview } from "./Preview";

/** How to replace a value, or the part of it that `accessors` lead to. */
export interface Edit {
  /** An expression for the whole value. */
  whole: string;
  accessors: string[];
  save(expression: string, accessors: string[]): Promise<unknown>;
}

interface RowProps {
  /** Names the row's place, so that it stays open while its value changes from step to step. */
  path: string;
  entry: NamedValue;
  depth?: number;
  edit?: Edit;
  actions?: ComponentChildren;
}

/** One value, and on demand what is inside it. */
export function ValueRow({ path, entry, depth = 0, edit, actions }: RowProps) {
  const { expanded } = useRun();
  const { report } = useEditor();
  const form = useSignal<"edit" | "send" | null>(null);
  const { label, value, change, before, note } = entry;
  const open = value.expandable && expanded.value.has(path);
  const toggle = () => {
    expanded.value = new Set(open ? [...expanded.value].filter((each) => each !== path) : [...expanded.value, path]);
  };
  const show = (wanted: typeof form.value) => () => {
    form.value = wanted;
  };
  const text = (
    <>
      <span class={depth ? "dz-label" : "dz-label dz-key"}>{label}</span>{" "}
      {before !== null && (
        <>
          <del>{before}</del> →{" "}
        </>
      )}
      <span class={`dz-tone-${value.tone}`}>{value.summary}</span>
      {note && <span class="dz-muted"> {note}</span>}
    </>
  );
  return (
    <li data-label={label} data-change={change ?? undefined}>
      <div class="dz-row dz-value" style={{ "--depth": depth }}>
        {value.expandable ? (
          <button type="button" class="dz-value-text" aria-expanded={open} title={value.summary} onClick={toggle}>
            {text}
          </button>
        ) : (
          <span class="dz-value-text" title={value.summary}>
            {text}
          </span>
        )}
        <span class="dz-value-actions">
          {edit && <RowAction title="edit" label={`Edit ${label}`} onClick={show("edit")} />}
          {actions}
          {value.handle > 0 && !report.value && (
            <RowAction title="send" label={`Send ${label} to a notebook variable`} onClick={show("send")} />
          )}
        </span>
      </div>
      {form.value === "edit" && edit && (
        <EditForm
          name={label}
          value={value}
          fallback={edit.whole + edit.accessors.join("")}
          onSave={(expression) => edit.save(expression, edit.accessors)}
          onClose={show(null)}
        />
      )}
      {form.value === "send" && <SendForm name={label} value={value} onClose={show(null)} />}
      {open && <Inside path={path} value={value} depth={depth + 1} edit={edit} />}
    </li>
  );
}

export function RowAction({ title, label, onClick }: { title: string; label: string; onClick(): void }) {
  return (
    <button type="button" class="dz-link" aria-label={label} title={label} onClick={onClick}>
      {title}
    </button>
  );
}

interface ListProps {
  path: string;
  entries: NamedValue[];
  depth?: number;
  editOf?(entry: NamedValue): Edit | undefined;
}

export function ValueList({ path, entries, depth, editOf }: ListProps) {
  return (
    <ul class="dz-values">
      {entries.map((entry, at) => (
        <ValueRow
          key={`${at} ${entry.label}`}
          path={`${path}/${entry.label}`}
          entry={entry}
          depth={depth}
          edit={editOf?.(entry)}
        />
      ))}
    </ul>
  );
}

export function entryOf(label: string, value: Value): NamedValue {
  return { label, value, change: null, before: null, note: null, accessor: null };
}

/** A value with no row above it: its contents, or its summary if it has none. */
export function WholeValue({ path, value }: { path: string; value: Value }) {
  if (value.expandable) return <Inside path={path} value={value} depth={0} />;
  return <pre class={`dz-text dz-preview dz-tone-${value.tone}`}>{value.summary}</pre>;
}

export const PAGE = 50;

function Inside({ path, value, depth, edit }: { path: string; value: Value; depth: number; edit?: Edit }) {
  const paged = useSignal<{ handle: number; offset: number } | null>(null);
  const asItems = useSignal(false);
  const { handle } = value;
  const { answer, refusal } = useQuery("ReadValue", paged.value?.handle === handle ? paged.value : { handle });
  if (refusal || !answer) return <Refused reason={refusal} />;
  const { preview, entries, offset, total } = answer;
  const turnTo = (title: string, to: number) => (
    <RowAction
      title={title}
      label={`Show the ${title} items`}
      onClick={() => {
        paged.value = { handle, offset: Math.max(0, to) };
      }}
    />
  );
  const editOf = ({ accessor }: NamedValue) =>
    edit && accessor ? { ...edit, accessors: [...edit.accessors, accessor] } : undefined;
  const listed = !preview || asItems.value;
  return (
    <div style={{ "--depth": depth }}>
      {!listed && (
        <div class="dz-preview">
          <Preview preview={preview} />
        </div>
      )}
      {listed && <ValueList path={path} entries={entries} depth={depth} editOf={editOf} />}
      <div class="dz-pager">
        {listed && total > PAGE && (
          <>
            {offset.toLocaleString("en")}–{(Math.min(total, offset + PAGE) - 1).toLocaleString("en")} of{" "}
            {total.toLocaleString("en")}
            {offset > 0 && turnTo("first", 0)}
            {offset > 0 && turnTo("previous", offset - PAGE)}
            {offset + PAGE < total && turnTo("next", offset + PAGE)}
            {offset + PAGE < total && turnTo("last", total - PAGE)}
          </>
        )}
        {preview && total > 0 && (
          <RowAction
            title={listed ? "show preview" : "show items"}
            label={listed ? "Show the preview" : "Show the items"}
            onClick={() => {
              asItems.value = !listed;
            }}
          />
        )}
      </div>
    </div>
  );
}
