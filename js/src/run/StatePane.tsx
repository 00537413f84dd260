import { useSignal } from "@preact/signals";
import { useEditor } from "../editor";
import type { GraphState, Moment, NamedValue, Value } from "../protocol";
import { Button, CodeInput } from "../ui";
import { PausedToolCall } from "./conversation/PausedToolCall";
import { Form, Refused } from "./Form";
import { stepNumber } from "./format";
import { Frames } from "./inside/Frames";
import { useInside } from "./inside/inside";
import { useRun } from "./run";
import { type Edit, entryOf, RowAction, ValueList, ValueRow } from "./values/ValueTree";

export function StatePane() {
  const [run, inside] = [useRun(), useInside()];
  const [state, moment] = [run.state.value, run.moment.answer.value];
  const isLive = !useEditor().report.value;
  if (!state || state.status === "idle") return <p class="dz-empty">Run or step the graph to see its state.</p>;
  if (!moment || (!isLive && run.moment.refusal.value)) return <Refused reason={run.moment.refusal.value} />;
  const past = moment.trail ? moment.step : null;
  const editable =
    isLive && past === null && state.status !== "running" && state.status !== "finished" && !inside.isHeld.value;
  return (
    <div class="dz-stack">
      {past !== null && (
        <div class="dz-line dz-banner">
          <span class="dz-grow">In the past</span>
          {isLive && (
            <Button label="Rewind to here" onClick={() => run.offerRewind(past + 1)}>
              Rewind to here
            </Button>
          )}
          <Button onClick={() => run.returnToPresent()}>{isLive ? "Now" : "To the end"}</Button>
        </div>
      )}
      <div class="dz-scroll">
        <Refused reason={run.moment.refusal.value} />
        <PausedToolCall />
        <Frames />
        {moment.states.map((each) => (
          <StateOfGraph key={each.name} state={each} step={moment.step} editable={editable} />
        ))}
        {moment.next_input && !inside.isHeld.value && (
          <NextInput
            key={moment.next_name}
            node={moment.next_name ?? ""}
            ports={moment.next_input}
            editable={editable}
          />
        )}
        {past === null && state.output && (
          <section aria-label="Result">
            <h2 class="dz-heading">Result</h2>
            <ValueList path="result" entries={[entryOf("output", state.output)]} />
          </section>
        )}
      </div>
      {isLive && <Evaluator moment={moment} />}
    </div>
  );
}

function StateOfGraph({ state, step, editable }: { state: GraphState; step: number | null; editable: boolean }) {
  const { link, report } = useEditor();
  const run = useRun();
  const { graph, name, keys } = state;
  const title = name ? `State of ${name}` : "State";
  const editOf = (key: string): Edit => ({
    whole: `state.${key}`,
    accessors: [],
    save: (expression, accessors) => link.request("EditState", { graph, key, expression, accessors }),
  });
  return (
    <section aria-label={`${title} keys`}>
      <h2 class="dz-heading">
        {title} {step === null ? "at the start" : `after step ${stepNumber(step)}`}
      </h2>
      {!keys.length && <p class="dz-hint">No keys.</p>}
      <ul class="dz-values">
        {keys.map(({ entry, writer }) => (
          <ValueRow
            key={entry.label}
            path={`state/${graph}/${entry.label}`}
            entry={entry}
            edit={editable ? editOf(entry.label) : undefined}
            actions={
              <>
                {!report.value && (
                  <RowAction
                    title={run.watches(entry.label, graph) ? "unwatch" : "watch"}
                    label={`${run.watches(entry.label, graph) ? "Do not pause" : "Pause"} when ${entry.label} changes`}
                    onClick={() => run.breakOnChange(entry.label, graph)}
                  />
                )}
                {writer && (
                  <RowAction
                    title={`#${stepNumber(writer.step)}`}
                    label={`Last written by ${writer.name}, step ${stepNumber(writer.step)}`}
                    onClick={() => run.pick(writer.step)}
                  />
                )}
              </>
            }
          />
        ))}
      </ul>
    </section>
  );
}

function NextInput({ node, ports, editable }: { node: string; ports: NamedValue[]; editable: boolean }) {
  const { link } = useEditor();
  const editOf = ({ label: port }: NamedValue): Edit => ({
    accessors: [],
    whole: `input[${/^\d+$/.test(port) ? port : JSON.stringify(port)}]`,
    save: (expression, accessors) => link.request("EditInput", { port, expression, accessors }),
  });
  return (
    <section aria-label="Next input">
      <h2 class="dz-heading">{node} will receive</h2>
      {!ports.length && <p class="dz-hint">Nothing.</p>}
      <ValueList path="next" entries={ports} editOf={editable ? editOf : undefined} />
    </section>
  );
}

function shortened(expression: string): string {
  return expression.length > 20 ? `${expression.slice(0, 19)}…` : expression;
}

function Evaluator({ moment }: { moment: Moment }) {
  const { link } = useEditor();
  const [run, inside] = [useRun(), useInside()];
  const [stop, frame] = [inside.state.value?.stop ?? 0, inside.frame.value];
  const inFunction = inside.frames.value[frame]?.function;
  // A result goes when the run changes. Evaluating again unasked could call a model.
  const now = `${run.state.value?.revision} ${run.pastStep.value} ${frame}`;
  const result = useSignal<{ expression: string; value: Value; at: string } | null>(null);
  const evaluate = async (field: (name: string) => string) => {
    result.value = null;
    const expression = field("expression").trim();
    if (!expression) return;
    const [step, graph] = [moment.trail ? moment.step : null, moment.states[0]?.graph ?? []];
    const asked = inFunction
      ? link.request("EvaluateInFrame", { stop, frame, expression })
      : link.request("Evaluate", { expression, step, graph });
    result.value = { expression, value: await asked, at: now };
  };
  return (
    <div class="dz-column dz-evaluator">
      {result.value?.at === now && (
        <ul class="dz-values dz-scroll" aria-label="Value of the expression">
          <ValueRow path="evaluated" entry={entryOf(`${shortened(result.value.expression)} →`, result.value.value)} />
        </ul>
      )}
      <Form label="Evaluate" onSubmit={evaluate}>
        <CodeInput
          name="expression"
          label="Evaluate an expression"
          placeholder={inFunction ? `› evaluate in ${inFunction}` : "› evaluate an expression"}
        />
      </Form>
    </div>
  );
}
