import { useSignal } from "@preact/signals";
import { useEditor } from "../editor";
import type { BreakpointRow, BreakRule } from "../protocol";
import { Button, CodeInput, Dropdown } from "../ui";
import { Form, SubmitOrCancel } from "./Form";
import { useInside } from "./inside/inside";
import { LineBreakpoint } from "./inside/LineBreakpoints";
import { useRun } from "./run";

const KINDS = {
  before: "Before",
  after: "After",
  change: "On a change of",
  before_tool: "Before the tool",
  after_tool: "After the tool",
  tool_error: "On an error of",
} as const;
const ANY_TOOL = "*";

export function BreakpointCount() {
  const [atNodes, atLines] = [useRun().breakpoints.value?.rows ?? [], useInside().breakpoints.value?.rows ?? []];
  return <>{atNodes.length + atLines.length || null}</>;
}

export function BreakpointsPane() {
  const editor = useEditor();
  const list = useRun().breakpoints.value;
  const editing = useSignal<number | "new" | null>(null);
  const atLines = useInside().breakpoints.value?.rows ?? [];
  if (!list) return null;
  const all = [...list.rows, ...atLines];
  const edit = (which: number | "new" | null) => () => {
    editing.value = which;
  };
  const enable = (id: number | null) => (event: { currentTarget: HTMLInputElement }) =>
    editor.attempt(editor.link.request("EnableBreakpoint", { id, enabled: event.currentTarget.checked }));
  const remove = (rows: { id: number }[]) => () =>
    editor.attempt(editor.link.request("RemoveBreakpoints", { ids: rows.map((row) => row.id) }));
  return (
    <div class="dz-breakpoints">
      <ul aria-label="Breakpoints">
        <li>
          <label class="dz-check dz-grow">
            <input type="checkbox" checked={list.on_exception} onChange={enable(null)} />
            On an exception
          </label>
        </li>
        {list.rows.map((row) => (
          <li key={row.id}>
            {editing.value === row.id ? (
              <RuleForm row={row} onClose={edit(null)} />
            ) : (
              <>
                <label class="dz-check dz-grow" title={describe(row.rule)}>
                  <input type="checkbox" checked={row.enabled} onChange={enable(row.id)} />
                  <span>
                    {momentOf(row.rule)} <strong>{subjectOf(row.rule)}</strong>
                    {row.rule.visit && `, visit ${row.rule.visit}`}
                    {row.rule.when && <code class="dz-code dz-muted"> if {row.rule.when}</code>}
                    {row.missing && (
                      <span class="dz-failed"> (no such {row.rule.kind === "change" ? "key" : "node"})</span>
                    )}
                  </span>
                </label>
                <Button kind="quiet" label={`Edit: ${describe(row.rule)}`} onClick={edit(row.id)}>
                  edit
                </Button>
                <Button kind="quiet" label={`Remove: ${describe(row.rule)}`} onClick={remove([row])}>
                  ✕
                </Button>
              </>
            )}
          </li>
        ))}
        {atLines.map((row) => (
          <li key={row.id}>
            <LineBreakpoint row={row} />
          </li>
        ))}
      </ul>
      {editing.value === "new" ? (
        <RuleForm onClose={edit(null)} />
      ) : (
        <div class="dz-line">
          <Button label="Add breakpoint" onClick={edit("new")}>
            + Add breakpoint
          </Button>
          {all.length > 1 && <Button onClick={remove(all)}>Remove all</Button>}
        </div>
      )}
      {!all.length && <p class="dz-muted">Or click the top left corner of a node, or a line's number under Source.</p>}
    </div>
  );
}

function momentOf({ kind, tool }: BreakRule): string {
  return tool === ANY_TOOL ? KINDS[kind].replace(" the tool", "") : KINDS[kind];
}

function subjectOf({ target, tool }: BreakRule): string {
  return tool === ANY_TOOL ? "any tool" : (tool ?? target.join("."));
}

function describe(rule: BreakRule): string {
  const { visit, when } = rule;
  return `${momentOf(rule)} ${subjectOf(rule)}${visit ? `, visit ${visit}` : ""}${when ? ` if ${when}` : ""}`;
}

function RuleForm({ row, onClose }: { row?: BreakpointRow; onClose(): void }) {
  const { link } = useEditor();
  const nodes = useRun().breakpoints.value?.nodes ?? [];
  const kind = useSignal(row?.rule.kind ?? "before");
  const isAtTool = kind.value.includes("tool");
  const save = (field: (name: string) => string) => {
    const target = kind.value === "change" ? field("key").trim().split(".") : JSON.parse(field("node") || "[]");
    const visit = field("visit") ? Number(field("visit")) : null;
    const rule = {
      kind: kind.value,
      target,
      when: field("when").trim() || null,
      visit,
      tool: field("tool").trim() || null,
    };
    return link.request("AddBreakpoint", { rule, replaces: row?.id ?? null });
  };
  return (
    <Form label="Breakpoint" class="dz-card" onSubmit={save} onClose={onClose}>
      <div class="dz-line">
        <Dropdown
          label="Stop"
          value={kind.value}
          options={Object.entries(KINDS)}
          onPick={(to) => (kind.value = to as BreakRule["kind"])}
        />
        {isAtTool ? (
          <CodeInput
            key="tool"
            name="tool"
            label="Tool"
            placeholder="any tool"
            defaultValue={row?.rule.tool === ANY_TOOL ? "" : (row?.rule.tool ?? "")}
          />
        ) : kind.value === "change" ? (
          <CodeInput
            name="key"
            label="State key"
            placeholder="state key"
            required
            defaultValue={row?.rule.kind === "change" ? row.rule.target.join(".") : ""}
          />
        ) : (
          <NodeChoice nodes={nodes} initial={row?.rule.target} />
        )}
      </div>
      <div class="dz-line">
        <CodeInput
          name="when"
          label="Condition"
          placeholder={isAtTool ? "amount > 100" : "state.tries > 1"}
          defaultValue={row?.rule.when ?? ""}
        />
        {kind.value !== "change" && !isAtTool && (
          <input
            class="dz-input dz-visit"
            name="visit"
            type="number"
            min={1}
            aria-label="Visit"
            placeholder="visit"
            defaultValue={row?.rule.visit ?? ""}
          />
        )}
      </div>
      <div class="dz-line">
        <SubmitOrCancel />
      </div>
    </Form>
  );
}

function NodeChoice({ nodes, initial }: { nodes: string[][]; initial?: string[] }) {
  const options = nodes.map((path) => [JSON.stringify(path), path.join(".")] as const);
  const chosen = useSignal((options.find(([node]) => node === JSON.stringify(initial)) ?? options[0])?.[0]);
  return (
    <Dropdown
      class="dz-select dz-grow"
      name="node"
      label="Node"
      value={chosen.value}
      options={options}
      onPick={(node) => (chosen.value = node)}
    />
  );
}
