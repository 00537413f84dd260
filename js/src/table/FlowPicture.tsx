import type { ComponentChildren } from "preact";
import type { Flow, TablePlace } from "../protocol";
import { count } from "../run/format";
import { moveFocus } from "../ui/focus";
import { describePlace, type Table } from "./table";

const SMALLEST_SCALE = 0.8;
const WIDEST_LINE = 5;

interface PlaceProps {
  table: Table;
  place: TablePlace;
  rows: number;
  kind: string;
  isFirst?: boolean;
  children: ComponentChildren;
}

/** A part of the picture that filters the table. The picture is one tab stop, and the arrow keys move within it. */
function Place({ table, place, rows, kind, isFirst, children }: PlaceProps) {
  const label = `${count(rows, "row")} ${describePlace(place)}`;
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    table.togglePlace(place);
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button
    <g
      class={`dz-flow-${kind}`}
      role="button"
      tabindex={isFirst ? 0 : -1}
      aria-label={label}
      aria-pressed={table.isAt(place)}
      data-unused={rows === 0 || undefined}
      onClick={() => table.togglePlace(place)}
      onKeyDown={onKeyDown}
    >
      <title>{label}</title>
      {children}
    </g>
  );
}

export function FlowPicture({ table, flow }: { table: Table; flow: Flow }) {
  const [, , width] = flow.frame;
  const most = Math.max(1, ...flow.edges.map((edge) => edge.rows));
  return (
    <div class="dz-flow">
      <svg
        role="toolbar"
        aria-label="Where the rows went"
        viewBox={flow.frame.join(" ")}
        style={{ maxWidth: `${width}px`, minWidth: `${width * SMALLEST_SCALE}px` }}
        onKeyDown={(event) => moveFocus(event, "ArrowLeft", "ArrowRight")}
      >
        {flow.edges.map(({ source, target, rows, path, tip, label, label_box: [x, y, width, height] }) => (
          <Place key={`${source} ${target}`} table={table} place={{ node: source, target }} rows={rows} kind="edge">
            <path class="dz-flow-reach" d={path} />
            <path class="dz-flow-line" d={path} stroke-width={1 + ((WIDEST_LINE - 1) * rows) / most} />
            <path
              class="dz-flow-head"
              d="M1 0l-9 5.5v-11z"
              transform={`translate(${tip[0]} ${tip[1]}) rotate(${tip[2]})`}
            />
            <rect x={x} y={y} width={width} height={height} rx={3} />
            <text x={x + width / 2} y={y + height / 2}>
              {label}
            </text>
          </Place>
        ))}
        {flow.nodes.map(({ name, label, is_terminal, rows, box: [x, y, width, height] }, at) => (
          <Place key={name} table={table} place={{ node: name }} rows={rows} kind="node" isFirst={at === 0}>
            <rect x={x} y={y} width={width} height={height} rx={is_terminal ? 13 : 6} />
            <text x={x + width / 2} y={y + height / 2}>
              {label}
            </text>
          </Place>
        ))}
        {flow.nodes
          .filter(({ failed }) => failed > 0)
          .map(({ name, failed, box: [x, y, width] }) => {
            const text = `${failed.toLocaleString("en")} failed`;
            const half = 3 * text.length + 4;
            return (
              <Place key={name} table={table} place={{ node: name, failed: true }} rows={failed} kind="failures">
                <rect x={x + width / 2 - half} y={y - 12} width={2 * half} height={16} rx={8} />
                <text x={x + width / 2} y={y - 4}>
                  {text}
                </text>
              </Place>
            );
          })}
      </svg>
    </div>
  );
}
