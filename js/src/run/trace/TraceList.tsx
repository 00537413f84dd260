import { useSignal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { RunState, Totals, TraceRow } from "../../protocol";
import { Refused } from "../Form";
import { duration, stepNumber } from "../format";
import { Reused } from "../paying";
import { useQuery } from "../query";
import { useRun } from "../run";

const ROW_HEIGHT = 24;
// Rows are fetched in blocks, with one to spare on each side of the view.
const BLOCK = 25;

/** Only the rows in view are in the page. It keeps to the end of the run until the user scrolls away. */
export function TraceList({ state }: { state: RunState }) {
  const run = useRun();
  const box = useRef<HTMLDivElement>(null);
  const limit = useSignal(3 * BLOCK);
  const collapsed = useSignal<number[]>([]);
  /** The first row to fetch; null at the end of the list. */
  const offset = useSignal<number | null>(null);
  const reveal = useSignal<number | null>(null);
  const picked = run.picked.value;

  const { answer: page, refusal } = useQuery(
    "ReadTrace",
    {
      offset: offset.value,
      limit: limit.value,
      reveal: reveal.value,
      filter: run.filter.value,
      collapsed: collapsed.value,
    },
    state.revision,
  );

  const measure = () => {
    if (!box.current) return;
    const { scrollTop, scrollHeight, clientHeight } = box.current;
    const atEnd = scrollTop + clientHeight >= scrollHeight - ROW_HEIGHT / 2 && run.pastStep.value === null;
    offset.value = atEnd ? null : Math.max(0, Math.floor(scrollTop / ROW_HEIGHT / BLOCK) - 1) * BLOCK;
    limit.value = (Math.ceil(clientHeight / ROW_HEIGHT / BLOCK) + 3) * BLOCK;
  };

  const scrollToPicked = (): boolean => {
    const at = page?.rows.findIndex((row) => row.step === picked) ?? -1;
    if (!page || !box.current || at < 0) return false;
    const top = (page.offset + at) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = box.current;
    box.current.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    measure();
    return true;
  };

  useLayoutEffect(() => {
    if (picked === null) offset.value = null;
    reveal.value = picked === null || scrollToPicked() ? null : picked;
  }, [picked]);

  useLayoutEffect(() => {
    run.totals.value = page?.totals;
    if (reveal.value !== null && scrollToPicked()) reveal.value = null;
    else if (offset.value === null && box.current) box.current.scrollTop = box.current.scrollHeight;
  }, [page]);

  useEffect(() => {
    const observer = new ResizeObserver(() => {
      if (offset.value === null && box.current) box.current.scrollTop = box.current.scrollHeight;
      measure();
    });
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);

  const shown = run.shownStep(state);
  const longestName = Math.max(0, ...(page?.rows ?? []).map((row) => row.name.length + 2 * row.depth));
  const fold = (group: number, closed: boolean) => {
    const others = collapsed.value.filter((each) => each !== group);
    collapsed.value = closed ? [...others, group] : others;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const rows = page?.rows.filter((row) => row.step !== null) ?? [];
    const at = rows.findIndex((row) => row.step === shown);
    const group = rows[at]?.group ?? null;
    const targets: Record<string, number | null | undefined> = {
      ArrowUp: rows[at - 1]?.step,
      ArrowDown: rows[at + 1]?.step,
      Home: 0,
      End: state.steps - 1,
    };
    if (event.key in targets) run.pick(targets[event.key] ?? shown);
    else if (group !== null && (event.key === "ArrowLeft" || event.key === "ArrowRight"))
      fold(group, event.key === "ArrowLeft");
    else return;
    event.preventDefault();
  };

  return (
    <div class="dz-stack">
      <Refused reason={refusal} />
      <div
        ref={box}
        class="dz-scroll dz-steps"
        role="tree"
        aria-label="Steps"
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={measure}
        onWheel={() => {
          reveal.value = null;
        }}
      >
        {page?.total === 0 && (
          <p class="dz-empty">{state.steps ? "No step matches the filter." : "No step has run yet."}</p>
        )}
        <div style={{ height: `${(page?.total ?? 0) * ROW_HEIGHT}px`, "--digits": stepNumber(state.steps).length }}>
          <div style={{ translate: `0 ${(page?.offset ?? 0) * ROW_HEIGHT}px`, "--letters": longestName }}>
            {page?.rows.map((row) => (
              <Row
                key={row.step ?? `group ${row.group}`}
                row={row}
                totals={page.totals}
                selected={row.step === shown}
                closed={row.group !== null && collapsed.value.includes(row.group)}
                onFold={fold}
              />
            ))}
          </div>
        </div>
      </div>
      {page?.live.map(({ name, text }) => (
        <div key={name} class="dz-line dz-live" role="log" aria-label={`${name} is running`}>
          <strong>{name}</strong>
          <span class="dz-code">{text || "running…"}</span>
        </div>
      ))}
    </div>
  );
}

interface RowProps {
  row: TraceRow;
  totals: Totals;
  selected: boolean;
  closed: boolean;
  onFold(group: number, closed: boolean): void;
}

function Row({ row, totals, selected, closed, onFold }: RowProps) {
  const run = useRun();
  const { step, group } = row;
  const share = (seconds: number) => `${totals.seconds ? (100 * seconds) / totals.seconds : 0}%`;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the tree around it takes the keys
    <div
      class="dz-line dz-row dz-step"
      role="treeitem"
      tabIndex={-1}
      aria-level={row.depth + 1}
      aria-selected={selected}
      aria-expanded={group === null ? undefined : !closed}
      data-node={row.name}
      data-failed={row.failed || undefined}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>("[role=tree]")?.focus({ preventScroll: true });
        if (step !== null) run.pick(step);
      }}
    >
      <span class="dz-step-number">{step !== null && stepNumber(step)}</span>
      <strong class="dz-step-name" style={{ "--indent": row.depth }} title={row.name}>
        {group !== null && (
          <button
            type="button"
            class="dz-twisty"
            tabIndex={-1}
            aria-label={`${closed ? "Expand" : "Collapse"} ${row.name}`}
            aria-expanded={!closed}
            onClick={(event) => {
              event.stopPropagation();
              onFold(group, !closed);
            }}
          />
        )}
        {row.name}
      </strong>
      <span class="dz-step-summary">{step === null ? "not finished" : row.summary}</span>
      {row.has_handled_error && <span class="dz-tool-error">error handled</span>}
      {row.has_tool_error && <span class="dz-tool-error">error sent to the model</span>}
      {row.bill && row.bill.reused > 0 && <Reused bill={row.bill} />}
      <span class="dz-step-note">
        {row.tokens !== null ? `${row.tokens.toLocaleString("en")} tok` : row.printed && "printed"}
      </span>
      <span class="dz-step-bar">
        {step !== null && <i style={{ left: share(row.start), width: share(row.seconds) }} />}
      </span>
      <span class="dz-step-time">{step !== null && duration(row.seconds)}</span>
    </div>
  );
}
