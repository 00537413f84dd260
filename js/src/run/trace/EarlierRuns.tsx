import { useSignal } from "@preact/signals";
import { useEditor } from "../../editor";
import type { RunState } from "../../protocol";
import { Button } from "../../ui";
import { count } from "../format";
import { useRun } from "../run";

export function EarlierRuns({ state }: { state: RunState }) {
  const editor = useEditor();
  const run = useRun();
  const isAsking = useSignal(false);
  const thenShowSteps = (request: Promise<unknown>) =>
    editor.attempt(request.then(() => (run.traceView.value = "steps")));
  const others = count(state.runs.length - 1, "other run");
  return (
    <>
      <table class="dz-runs" aria-label="Earlier runs">
        <thead>
          <tr>
            <th>Run</th>
            <th>Input</th>
            <th>Status</th>
            <th>Steps</th>
            <th>Began</th>
            <td>
              <Button kind="quiet" aria-expanded={isAsking.value} onClick={() => (isAsking.value = !isAsking.value)}>
                Free memory…
              </Button>
            </td>
          </tr>
        </thead>
        <tbody>
          {isAsking.value && (
            <tr>
              <td colSpan={6}>
                <Button kind="danger" onClick={() => thenShowSteps(editor.link.request("ForgetRuns", {}))}>
                  Keep run {state.number}, and forget {others}
                </Button>
              </td>
            </tr>
          )}
          {state.runs.map(({ number, input, status, steps, began }) => (
            <tr key={number} aria-current={number === state.number}>
              <td>{number}</td>
              <td class="dz-code">{input}</td>
              <td>{status}</td>
              <td>{steps.toLocaleString("en")}</td>
              <td>{new Date(began * 1000).toLocaleTimeString()}</td>
              <td>
                <Button
                  label={`Show run ${number}`}
                  onClick={() => thenShowSteps(editor.link.request("ShowRun", { number }))}
                >
                  Show
                </Button>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {state.forgotten > 0 && (
        <p class="dz-empty">To save memory, the oldest {count(state.forgotten, "run")} had to go.</p>
      )}
    </>
  );
}
