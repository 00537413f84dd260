import "./trace.css";
import { useEditor } from "../../editor";
import type { Totals } from "../../protocol";
import { Button, Dropdown } from "../../ui";
import { count, duration, stepNumber } from "../format";
import { spentAndSaved } from "../money";
import { RaiseLimit } from "../paying";
import { type TraceView, useRun } from "../run";
import { Comparison } from "./Comparison";
import { EarlierRuns } from "./EarlierRuns";
import { StepPanel } from "./StepPanel";
import { StoredRuns } from "./StoredRuns";
import { TraceList } from "./TraceList";

export function TracePane() {
  const run = useRun();
  const state = run.state.value;
  if (run.traceView.value === "stored") return <StoredRuns />;
  if (!state || state.status === "idle") {
    return <p class="dz-empty">Each step shows here once you Run or Step. Set what the run starts with under Input.</p>;
  }
  if (run.traceView.value === "compare") return <Comparison state={state} />;
  if (run.traceView.value === "earlier") return <EarlierRuns state={state} />;
  const trouble = state.lost?.message ?? (state.cost_stop ? null : state.failure);
  return (
    <div class="dz-stack">
      {state.cost_stop && !state.lost && <RaiseLimit stop={state.cost_stop} />}
      {trouble && (
        <pre class="dz-text dz-trouble" role="alert">
          {trouble}
        </pre>
      )}
      <div class="dz-trace">
        <TraceList key={state.timeline} state={state} />
        <div class="dz-step-panel">
          <StepPanel state={state} />
        </div>
      </div>
    </div>
  );
}

/** The controls beside the tabs: which run, which branch, which step. */
export function TraceBar() {
  const editor = useEditor();
  const run = useRun();
  const state = run.state.value;
  if (!state) return null;
  const view = run.traceView.value;
  const show = (wanted: TraceView) => () => {
    run.filter.value = "";
    run.traceView.value = wanted;
  };
  const checkout = (branch: string) => editor.attempt(editor.link.request("Checkout", { branch }));
  const hasSteps = view === "steps" && state.status !== "idle";
  const step = run.picked.value ?? state.steps - 1;
  return (
    <div class="dz-line dz-trace-bar">
      {(hasSteps || view === "stored") && (
        <input
          type="search"
          class="dz-input dz-filter"
          aria-label={hasSteps ? "Filter steps" : "Filter runs"}
          placeholder="Filter"
          value={run.filter.value}
          onInput={(event) => {
            run.filter.value = event.currentTarget.value;
          }}
        />
      )}
      {view !== "steps" && <Button onClick={show("steps")}>Show steps</Button>}
      {view === "steps" && state.runs.length > 1 && (
        <Button kind="quiet" title={`This is run ${state.number}`} onClick={show("earlier")}>
          Earlier runs
        </Button>
      )}
      {view === "steps" && state.has_store && (
        <Button kind="quiet" onClick={show("stored")}>
          Stored runs
        </Button>
      )}
      {hasSteps && run.following.value && (
        <Button
          kind="quiet"
          onClick={() => {
            run.following.value = false;
          }}
        >
          Stop following
        </Button>
      )}
      {hasSteps && (
        <>
          <label class="dz-branch">
            branch
            <Dropdown
              class=""
              label="Branch"
              value={state.branch}
              options={state.branches}
              disabled={state.status === "running"}
              onPick={checkout}
            />
          </label>
          <input
            type="range"
            aria-label="Step on show"
            aria-valuetext={`step ${stepNumber(step)} of ${state.steps}`}
            min={1}
            max={Math.max(1, state.steps)}
            value={step + 1}
            disabled={state.steps < 2}
            onInput={(event) => {
              const to = event.currentTarget.valueAsNumber;
              run.pick(to < state.steps ? to - 1 : null);
            }}
          />
          <span class="dz-totals" title={run.totals.value?.bill.gaps.join("\n")}>
            {describe(state.steps, run.totals.value)}
          </span>
        </>
      )}
    </div>
  );
}

function describe(steps: number, totals: Totals | undefined): string {
  const parts = [count(steps, "step")];
  if (totals && steps) parts.push(duration(totals.seconds));
  if (totals?.tokens) parts.push(count(totals.tokens, "token"));
  if (totals) parts.push(...spentAndSaved(totals.bill));
  if (totals?.tool_errors) parts.push(count(totals.tool_errors, "tool error"));
  return parts.join(" · ");
}
