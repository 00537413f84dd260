import { useEditor } from "../../editor";
import { useQuery } from "../query";
import { useRun } from "../run";
import { type Edit, entryOf, ValueList, ValueRow } from "../values/ValueTree";

/** The tool call that the run has stopped at. Before it the arguments can be edited, and after it the result. */
export function PausedToolCall() {
  const { link } = useEditor();
  const run = useRun();
  const state = run.state.value;
  const isAtRest = state?.status === "paused" && run.pastStep.value === null;
  const { answer: call } = useQuery("ReadPausedToolCall", isAtRest ? {} : null, state?.revision);
  if (!call || !isAtRest) return null;
  const editOf = (argument: string | null): Edit => ({
    whole: argument === null ? "output" : `input[${JSON.stringify(argument)}]`,
    accessors: [],
    save: (expression, accessors) => link.request("EditToolCall", { argument, expression, accessors }),
  });
  return (
    <section aria-label="Tool call">
      <h2 class="dz-heading">
        {call.name} {call.result ? "was given" : "will be given"}
      </h2>
      {!call.arguments.length && <p class="dz-hint">Nothing.</p>}
      <ValueList
        path="argument"
        entries={call.arguments}
        editOf={call.result ? undefined : ({ label }) => editOf(label)}
      />
      {call.result && (
        <>
          <h2 class="dz-heading">The model will get</h2>
          <ul class="dz-values">
            <ValueRow
              path="tool result"
              entry={entryOf(call.has_failed ? "error" : "result", call.result)}
              edit={editOf(null)}
            />
          </ul>
        </>
      )}
    </section>
  );
}
