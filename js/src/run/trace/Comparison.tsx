import { type Signal, useSignal } from "@preact/signals";
import type { ComparedKey, ComparedStep, RunState } from "../../protocol";
import { Button, Dropdown } from "../../ui";
import { Refused } from "../Form";
import { count, stepNumber } from "../format";
import { useQuery } from "../query";
import { entryOf, RowAction, ValueList } from "../values/ValueTree";
import { type Compared, Diff } from "./Diff";

const PAGE = 100;

type Side = "left" | "right";

/** Two branches side by side, from the step at which they part. */
export function Comparison({ state }: { state: RunState }) {
  const left = useSignal(state.branches.find((name) => name !== state.branch) ?? state.branch);
  const right = useSignal(state.branch);
  const offset = useSignal(0);
  const opened = useSignal<Compared | null>(null);
  const { answer, refusal } = useQuery(
    "Compare",
    { left: left.value, right: right.value, offset: offset.value, limit: PAGE },
    state.revision,
  );
  const turn = (by: number) => () => {
    offset.value += by;
  };
  const open = (compared: Compared | null) => {
    opened.value = compared;
  };
  const steps = (label: string, branch: Signal<string>, side: Side) => (
    <section aria-label={label}>
      <div class="dz-line dz-preview">
        <Dropdown
          label={label}
          value={branch.value}
          options={state.branches}
          onPick={(name) => {
            branch.value = name;
            offset.value = 0;
          }}
        />
        {answer && (
          <span class="dz-muted">
            {count(answer.shared, "shared step")}, then {answer[side].total.toLocaleString("en")} of its own
          </span>
        )}
      </div>
      {answer?.[side].rows.map((row) => (
        <ComparedRow key={row.step} row={row} side={side} onOpen={open} />
      ))}
    </section>
  );
  const ending = (label: string, keys: ComparedKey[], side: Side) => (
    <section aria-label={label}>
      <h2 class="dz-heading">Ends with</h2>
      {!keys.length && <p class="dz-hint">The same state.</p>}
      {keys.map((each) => (
        <KeyRow key={each.name} compared={each} side={side} onOpen={open} />
      ))}
    </section>
  );
  const longest = Math.max(answer?.left.total ?? 0, answer?.right.total ?? 0);
  return (
    <section aria-label="Comparison">
      <Refused reason={refusal} />
      {opened.value && <Diff compared={opened.value} branches={[left.value, right.value]} onClose={() => open(null)} />}
      <div class="dz-compared" hidden={!!opened.value}>
        {steps("Left branch", left, "left")}
        {steps("Right branch", right, "right")}
        {answer && ending("Left state", answer.keys, "left")}
        {answer && ending("Right state", answer.keys, "right")}
      </div>
      {longest > PAGE && !opened.value && (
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

interface RowProps {
  side: Side;
  onOpen(compared: Compared): void;
}

function ComparedRow({ row, side, onOpen }: RowProps & { row: ComparedStep }) {
  const { name, result, counterpart, differs, failed } = row;
  const [left, right] = side === "left" ? [result, counterpart] : [counterpart, result];
  return (
    <div class="dz-line dz-step" data-node={name} data-differs={differs || undefined} data-failed={failed || undefined}>
      <span class="dz-step-number">{stepNumber(row.step)}</span>
      <strong class="dz-step-name">{name}</strong>
      <span class="dz-step-summary" title={row.summary}>
        {row.summary}
      </span>
      {counterpart === null && <span>only here</span>}
      {differs && counterpart !== null && <DiffButton compared={{ name, left, right }} onOpen={onOpen} />}
    </div>
  );
}

function KeyRow({ compared, side, onOpen }: RowProps & { compared: ComparedKey }) {
  const { name, left, right, [side]: value } = compared;
  return (
    <div class="dz-compared-key">
      {value ? (
        <ValueList path="compared" entries={[entryOf(name, value)]} />
      ) : (
        <span class="dz-value-text dz-muted">no key {name}</span>
      )}
      {left && right && <DiffButton compared={{ name, left: left.handle, right: right.handle }} onOpen={onOpen} />}
    </div>
  );
}

function DiffButton({ compared, onOpen }: Pick<RowProps, "onOpen"> & { compared: Compared }) {
  return <RowAction title="diff" label={`Show how ${compared.name} differs`} onClick={() => onOpen(compared)} />;
}
