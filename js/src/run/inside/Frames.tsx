import "./inside.css";
import { useEditor } from "../../editor";
import { moveFocus } from "../../ui/focus";
import { Refused } from "../Form";
import { useQuery } from "../query";
import { ValueList } from "../values/ValueTree";
import { useInside } from "./inside";

/** The user's own calls, innermost first, and the variables of the chosen one. */
export function Frames() {
  const inside = useInside();
  const { link } = useEditor();
  const [state, frames, chosen] = [inside.state.value, inside.frames.value, inside.frame.value];
  const asked = state && chosen >= 0 ? { stop: state.stop, frame: chosen } : null;
  const { answer: locals, refusal } = useQuery("ReadLocals", asked, link.topic("RunState").value?.revision);
  if (!state || !asked) return null;
  const name = frames[chosen]?.function;
  return (
    <>
      <section aria-label="Call stack">
        <h2 class="dz-heading">{state.error ? "Raised in" : "Call stack"}</h2>
        <ul class="dz-frames" onKeyDown={(event) => moveFocus(event, "ArrowUp", "ArrowDown")?.click()}>
          {[...frames.entries()].reverse().map(([at, frame]) => (
            <li key={at}>
              <button
                type="button"
                class="dz-row"
                aria-label={`${frame.function}, line ${frame.line} of ${frame.label}`}
                aria-current={at === chosen}
                tabIndex={at === chosen ? 0 : -1}
                title={frame.text}
                onClick={() => inside.pick(at)}
              >
                <span class="dz-code dz-clipped">{frame.function}</span>
                <span class="dz-muted dz-clipped">
                  {frame.label}:{frame.line}
                </span>
                {state.error && <code class="dz-code dz-clipped dz-frame-line">{frame.text}</code>}
              </button>
            </li>
          ))}
        </ul>
        {state.others && <p class="dz-hint">{state.others}</p>}
      </section>
      <section aria-label="Locals">
        <h2 class="dz-heading">Locals of {name}</h2>
        <Refused reason={refusal} />
        {locals?.length === 0 && <p class="dz-hint">None.</p>}
        <ValueList path={`locals/${name}`} entries={locals ?? []} />
      </section>
    </>
  );
}
