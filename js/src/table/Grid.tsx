// biome-ignore-all lint/a11y/useSemanticElements: a <table> takes its size from its rows, and most are not in the page
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its active row
import { useSignal } from "@preact/signals";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { TableColumn, TableState } from "../protocol";
import { Refused } from "../run/Form";
import { count } from "../run/format";
import { useQueryOver } from "../run/query";
import type { Table } from "./table";

const [LINE_HEIGHT, ROW_PADDING, VIEW_HEIGHT] = [18, 8, 364];
// Rows are fetched in blocks, with one to spare on each side of the view.
const BLOCK = 20;

/** Every row has the same tracks, so their widths cannot depend on what is in them. */
function trackOf({ kind, title }: TableColumn, at: number): string {
  if (kind === "text") return "minmax(110px, 1fr)";
  if (kind === "long text") return "minmax(150px, 2fr)";
  return `${Math.max(at === 0 ? 7 : kind === "word" ? 12 : 10, Math.min(title.length, 20) + 4)}ch`;
}

/** Only the rows in view are in the page. */
export function Grid({ table, state }: { table: Table; state: TableState }) {
  const [box, id] = [useRef<HTMLDivElement>(null), useId()];
  const [query, cursor] = [table.query.value, table.cursor.value];
  const rowHeight = state.lines * LINE_HEIGHT + ROW_PADDING;
  const inView = Math.floor(VIEW_HEIGHT / rowHeight);
  const offsetAt = (scrollTop: number) => Math.max(0, Math.floor(scrollTop / rowHeight / BLOCK) - 1) * BLOCK;
  const offset = useSignal(offsetAt(table.scrollTop));
  const request = { query, offset: offset.value, limit: 4 * BLOCK };
  const { answer: page, refusal } = useQueryOver(table.link, "ReadTable", request, state.revision);
  const total = page?.total ?? 0;

  useLayoutEffect(() => {
    if (!box.current || !page) return;
    const top = cursor * rowHeight;
    box.current.scrollTop = table.followsCursor
      ? Math.min(top, Math.max(table.scrollTop, top - (inView - 1) * rowHeight))
      : table.scrollTop;
  }, [cursor, query, page === undefined]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== box.current) return;
    const row = page?.rows[cursor - page.offset];
    const moves = { ArrowUp: -1, ArrowDown: 1, PageUp: -inView, PageDown: inView, Home: -total, End: total };
    const move = (moves as Record<string, number>)[event.key];
    if (move !== undefined) table.moveTo(Math.max(0, Math.min(total - 1, table.cursor.value + move)));
    else if (event.key === "Enter" && row) void table.open({ key: row.key });
    else return;
    event.preventDefault();
  };

  return (
    <>
      <Refused reason={table.link.alive.value ? refusal : null} />
      <div
        ref={box}
        class="dz-sheet"
        role="grid"
        aria-label="Rows"
        aria-rowcount={total + 1}
        aria-activedescendant={page?.rows[cursor - page.offset] && `${id}-${cursor}`}
        tabIndex={0}
        data-lines={state.lines}
        style={{
          "--tracks": state.columns.map(trackOf).join(" "),
          "--lines": state.lines,
          "--row-height": `${rowHeight}px`,
          "--view-height": `${inView * rowHeight}px`,
        }}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => {
          table.scrollTop = currentTarget.scrollTop;
          const fromTop = Math.round(table.cursor.value - table.scrollTop / rowHeight);
          table.followsCursor = fromTop >= 0 && fromTop < inView;
          offset.value = offsetAt(table.scrollTop);
        }}
      >
        <div class="dz-sheet-head" role="row" aria-rowindex={1}>
          {state.columns.map(({ title, kind }, at) => (
            <div
              key={at}
              role="columnheader"
              data-kind={kind}
              aria-sort={query.sort !== at ? undefined : query.descending ? "descending" : "ascending"}
            >
              <button type="button" class="dz-clipped" title={`Sort by ${title}`} onClick={() => table.sortBy(at)}>
                {title}
              </button>
            </div>
          ))}
        </div>
        <div
          role="rowgroup"
          style={{ height: `${total * rowHeight}px`, paddingTop: `${(page?.offset ?? 0) * rowHeight}px` }}
        >
          {page?.rows.map(({ key, cells }, at) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the grid around it takes the keys
            <div
              key={key}
              id={`${id}-${page.offset + at}`}
              class="dz-sheet-row"
              role="row"
              aria-rowindex={page.offset + at + 2}
              aria-selected={page.offset + at === cursor}
              onClick={() => table.open({ key })}
            >
              {cells.map(({ text, tone }, column) => (
                <div key={column} role="gridcell" data-kind={state.columns[column]?.kind} data-tone={tone} title={text}>
                  {text}
                </div>
              ))}
            </div>
          ))}
        </div>
      </div>
      <p class="dz-hint dz-results-foot" role="status" aria-label="Rows shown">
        {page && (total ? `${count(total, "row")}. Click one to open its run.` : "No rows to show.")}
      </p>
    </>
  );
}
