import "./table.css";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { OpenedRow, TableState } from "../protocol";
import { Refused } from "../run/Form";
import { theme } from "../shell/theme";
import { Button } from "../ui";
import { catchFallingFocus, keepShortcutsAway } from "../ui/focus";
import { FlowPicture } from "./FlowPicture";
import { Grid } from "./Grid";
import { describePlace, type Table } from "./table";

interface Props {
  table: Table;
  state: TableState;
}

function Filters({ table, state }: Props) {
  const { text, group, place } = table.query.value;
  return (
    <div class="dz-line dz-results-bar">
      <input
        type="search"
        class="dz-input"
        aria-label="Filter rows"
        placeholder="Filter by text, or as in: time > 2"
        spellcheck={false}
        value={text ?? ""}
        onInput={(event) => table.ask({ text: event.currentTarget.value })}
      />
      {state.groups.map(([name, rows]) => (
        <Button
          key={name}
          aria-pressed={name === group}
          onClick={() => table.ask({ group: name === group ? null : name })}
        >
          {rows.toLocaleString("en")} {name}
        </Button>
      ))}
      {place && (
        <Button
          label={`Clear the filter: ${describePlace(place)}`}
          aria-pressed
          onClick={() => table.togglePlace(place)}
        >
          {describePlace(place)} ✕
        </Button>
      )}
    </div>
  );
}

function Overview({ table, state }: Props) {
  const showsFlow = table.showsFlow.value;
  return (
    <>
      <header class="dz-line dz-results-bar dz-results-header">
        <strong class="dz-clipped">{state.title}</strong>
        <span class={state.is_running ? "dz-pill dz-pill-running" : "dz-muted"}>{state.progress}</span>
        <span class="dz-grow" />
        {state.flow && (
          <Button kind="quiet" aria-expanded={showsFlow} onClick={() => (table.showsFlow.value = !showsFlow)}>
            Graph
          </Button>
        )}
      </header>
      <ul class="dz-results-totals" aria-label="Totals">
        {state.totals.map(({ title, value, note, tone }) => (
          <li key={title}>
            <span class="dz-muted">{title}</span> <strong data-tone={tone}>{value}</strong>{" "}
            <span class="dz-muted">{note}</span>
          </li>
        ))}
      </ul>
      {state.notes.map((note) => (
        <p key={note} class="dz-hint" role="note">
          {note}
        </p>
      ))}
      {state.flow && showsFlow && <FlowPicture table={table} flow={state.flow} />}
      <Filters table={table} state={state} />
      <Grid table={table} state={state} />
    </>
  );
}

/** The debugger is a widget of its own, which the kernel puts below this one. */
function Opened({ table, row }: { table: Table; row: OpenedRow }) {
  const { key, side } = row;
  return (
    <>
      <header class="dz-line dz-results-bar dz-results-header">
        <Button data-takes-focus onClick={() => table.close()}>
          All rows
        </Button>
        <div class="dz-joined">
          <Button label="Previous row" onClick={() => table.open({ key, side, move: -1 })}>
            ↑
          </Button>
          <Button label="Next row" onClick={() => table.open({ key, side, move: 1 })}>
            ↓
          </Button>
        </div>
        <strong class="dz-grow" role="status" aria-label="Open row">
          {row.title}
        </strong>
        <div class="dz-joined">
          {row.sides.map((each) => (
            <Button key={each} aria-pressed={each === side} onClick={() => table.open({ key, side: each })}>
              The run {each}
            </Button>
          ))}
        </div>
      </header>
      <div class="dz-results-texts">
        {row.texts.map(([title, { text, tone }], at) => (
          <div key={at}>
            <span class="dz-muted">{title}</span>
            <section aria-label={title} data-tone={tone}>
              {text}
            </section>
          </div>
        ))}
      </div>
    </>
  );
}

export function TablePage({ table }: { table: Table }) {
  const [root, state] = [useRef<HTMLElement>(null), table.state.value];
  const opened = state?.opened;
  useEffect(() => catchFallingFocus(root.current as HTMLElement), []);

  // The focus follows into a row and out again, but only in the view where it was.
  const hadFocus = root.current?.matches(":focus-within");
  useLayoutEffect(() => {
    if (hadFocus) root.current?.querySelector<HTMLElement>("[data-takes-focus], [role=grid]")?.focus();
  }, [Boolean(opened)]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey) return; // Such as Save, which is for the page around us.
    event.stopPropagation();
    if (event.key === "Escape" && opened) void table.close();
  };

  return (
    <section
      ref={root}
      class="dz-root dz-results"
      aria-label={`Results: ${state?.title ?? ""}, ${state?.progress ?? ""}`}
      tabIndex={-1}
      data-results={state?.is_running ? "running" : state ? "done" : "loading"}
      data-theme={theme.value}
      data-lm-suppress-shortcuts="true"
      onFocusIn={keepShortcutsAway}
      onKeyDown={onKeyDown}
    >
      {!state && <p class="dz-empty">The table is waiting for the kernel.</p>}
      {state && (opened ? <Opened table={table} row={opened} /> : <Overview table={table} state={state} />)}
      <Refused
        reason={table.link.alive.value ? table.refusal.value : "This table has lost its kernel. Run its cell again."}
      />
    </section>
  );
}
