import { type Signal, useSignal } from "@preact/signals";
import type { BranchSide, RunState, TraceRow } from "../../protocol";
import { Button } from "../../ui";
import { Refused } from "../Form";
import { count, stepNumber } from "../format";
import { useQuery } from "../query";
import { ValueList } from "../values/ValueTree";

const PAGE = 100;

/** Two branches side by side, from the step at which they part. */
export function Comparison({ state }: { state: RunState }) {
  const left = useSignal(state.branches.find((name) => name !== state.branch) ?? state.branch);
  const right = useSignal(state.branch);
  const offset = useSignal(0);
  const { answer, refusal } = useQuery(
    "Compare",
    { left: left.value, right: right.value, offset: offset.value, limit: PAGE },
    state.revision,
  );
  const turn = (by: number) => () => {
    offset.value += by;
  };
  const side = (label: string, branch: Signal<string>, own?: BranchSide, other?: BranchSide) => (
    <section aria-label={label}>
      <div class="dz-line dz-preview">
        <select
          class="dz-select"
          aria-label={label}
          value={branch.value}
          onChange={(event) => {
            branch.value = event.currentTarget.value;
            offset.value = 0;
          }}
        >
          {state.branches.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {answer && own && (
          <span class="dz-muted">
            {count(answer.shared, "shared step")}, then {own.total.toLocaleString("en")} of its own
          </span>
        )}
      </div>
      {own?.rows.map((row, at) => (
        <ComparedRow key={row.step} row={row} other={other?.rows[at]} />
      ))}
    </section>
  );
  const ending = (label: string, own: BranchSide) => (
    <section aria-label={label}>
      <h2 class="dz-heading">Ends with</h2>
      {own.state.length ? <ValueList path="compared" entries={own.state} /> : <p class="dz-hint">The same state.</p>}
    </section>
  );
  const longest = Math.max(answer?.left.total ?? 0, answer?.right.total ?? 0);
  return (
    <section aria-label="Comparison">
      <Refused reason={refusal} />
      <div class="dz-compared">
        {side("Left branch", left, answer?.left, answer?.right)}
        {side("Right branch", right, answer?.right, answer?.left)}
        {answer && ending("Left state", answer.left)}
        {answer && ending("Right state", answer.right)}
      </div>
      {longest > PAGE && (
        <div class="dz-line dz-step-actions">
          <Button disabled={offset.value === 0} onClick={turn(-PAGE)}>
            Earlier steps
          </Button>
          <Button disabled={offset.value + PAGE >= longest} onClick={turn(PAGE)}>
            Later steps
          </Button>
        </div>
      )}
    </section>
  );
}

function ComparedRow({ row, other }: { row: TraceRow; other?: TraceRow }) {
  const differs = row.name !== other?.name || row.summary !== other.summary;
  return (
    <div class="dz-step" data-node={row.name} data-differs={differs || undefined} data-failed={row.failed || undefined}>
      <span class="dz-step-number">{stepNumber(row.step ?? 0)}</span>
      <strong class="dz-step-name">{row.name}</strong>
      <span class="dz-step-summary" title={row.summary}>
        {row.summary}
      </span>
    </div>
  );
}
