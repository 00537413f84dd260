import { useEffect, useRef } from "preact/hooks";
import { Button } from "../ui";
import { stepNumber } from "./format";
import { type Action, useRun } from "./run";

const BUTTONS: [Action, string, string][] = [
  ["step", "Step", "Run the next node (F10)"],
  ["into", "Into", "Step into the nested graph (F11)"],
  ["out", "Out", "Run to the end of this nested graph (Shift+F11)"],
  ["back", "Back", "Go back one step; it will run again (Shift+F10)"],
  ["pause", "Pause", "Stop before the next node (F8)"],
  ["restart", "Restart", "Drop this run and pause before Start"],
];
const KEYS: Record<string, Action> = { F8: "run", F10: "step", "Shift+F10": "back", F11: "into", "Shift+F11": "out" };

export function RunToolbar() {
  const run = useRun();
  const state = run.state.value;
  const status = state?.status ?? "idle";
  const group = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const root = group.current?.closest<HTMLElement>("[data-designer]");
    const onKeyDown = (event: KeyboardEvent) => {
      const action = KEYS[(event.shiftKey ? "Shift+" : "") + event.key];
      if (!action || event.defaultPrevented) return;
      event.preventDefault();
      void run.control(action === "run" && run.can("pause") ? "pause" : action);
    };
    root?.addEventListener("keydown", onKeyDown);
    return () => root?.removeEventListener("keydown", onKeyDown);
  }, [run]);

  // Not `disabled`: that would take the keyboard's focus off Step each time it is pressed.
  const wire = (action: Action) => ({ "aria-disabled": !run.can(action), onClick: () => run.control(action) });
  const lastValid = state?.stranded?.step ?? null;
  return (
    <>
      <div ref={group} class="dz-run-buttons" role="toolbar" aria-label="Run controls">
        <Button kind={status === "failed" ? "plain" : "primary"} title="Run to the next stop (F8)" {...wire("run")}>
          <span class="dz-play" aria-hidden="true" />
          {status === "idle" || status === "finished" ? "Run" : "Continue"}
        </Button>
        {BUTTONS.map(([action, title, hint]) => (
          <Button key={action} title={hint} {...wire(action)}>
            {title}
          </Button>
        ))}
      </div>
      {run.can("retry") && (
        <Button kind="primary" title="Run the failed node again, with its latest code" {...wire("retry")}>
          Retry
        </Button>
      )}
      {lastValid !== null && (
        <Button kind="primary" onClick={() => run.offerRewind(lastValid + 1)}>
          Go on from step {stepNumber(lastValid)}
        </Button>
      )}
      <div class="dz-run-status" role="status" aria-label="Run status" title={state?.message}>
        {state?.message && <span class={`dz-pill dz-pill-${state.stranded ? "failed" : status}`}>{state.message}</span>}
      </div>
    </>
  );
}
