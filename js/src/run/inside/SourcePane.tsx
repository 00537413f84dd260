import "./inside.css";
import { useSignal } from "@preact/signals";
import { useEditor } from "../../editor";
import { goToCell } from "../../link/goToCell";
import type { Listing, ReadSource } from "../../protocol";
import { moveFocus } from "../../ui/focus";
import { Refused } from "../Form";
import { useQuery } from "../query";
import { useRun } from "../run";
import { useInside } from "./inside";
import { ListingView } from "./ListingView";

const keyOf = ({ file, lines, name }: Listing) => `${file} ${lines[0]?.number} ${name}`;

/** The functions of the selected node, or else of where the run stands. */
export function SourcePane() {
  const [editor, run, inside] = [useEditor(), useRun(), useInside()];
  const [subject, frame, state] = [inside.subject.value, inside.frame.value, run.state.value];
  const here = (run.pastStep.value === null ? state?.node : run.moment.answer.value?.node) ?? null;
  const asked: ReadSource =
    subject === "run"
      ? { node: here, frame: frame < 0 ? null : frame }
      : "node" in subject
        ? { node: [...subject.node] }
        : subject;
  const stop = inside.state.value?.stop;
  const isMoving = subject === "run" && state?.status === "running";
  const { answer, refusal } = useQuery(
    "ReadSource",
    asked,
    `${isMoving || state?.revision} ${stop} ${editor.circumstances.value} ${inside.breakpoints.value?.rows.length}`,
  );
  // By name, so that the choice outlasts an edit of the function.
  const about = `${JSON.stringify(asked)} ${stop}`;
  const choice = useSignal({ about, name: "", at: -1 });
  if (!answer) return <Refused reason={refusal} />;
  const { functions, note } = answer;
  const { name, at } = choice.value.about === about ? choice.value : { name: "", at: -1 };
  const chosen = [functions[at], ...functions].find((each) => each?.name === name);
  const shown = chosen ?? functions[answer.wanted];
  if (!shown) return <p class="dz-empty">{note}</p>;

  const open = async (from: Element, line = shown.lines[0]) => {
    if (!line) return;
    // Full screen hides the notebook.
    from.closest("[data-designer]:popover-open")?.querySelector<HTMLElement>('[aria-label="Full screen"]')?.click();
    if (!shown.cell) {
      if (await editor.link.goToFile(shown.file, line.number)) return;
      editor.notice.value = `This page cannot open ${shown.file}. Jupyter opens only the files in its own folder.`;
    } else if (!(await goToCell(from, editor.cells.notebook, shown.cell, line))) {
      editor.notice.value = `This page cannot find ${shown.label}. It may have been deleted.`;
    }
  };
  return (
    <div class="dz-source">
      <ul
        class="dz-functions"
        aria-label="Functions"
        onKeyDown={(event) => moveFocus(event, "ArrowUp", "ArrowDown")?.click()}
      >
        {functions.map((each, at) => (
          <li key={`${at} ${keyOf(each)}`}>
            <button
              type="button"
              class="dz-row"
              aria-current={each === shown}
              tabIndex={each === shown ? 0 : -1}
              title={`${each.name}, in ${each.label}`}
              data-stops={each.lines.some((line) => line.breakpoint !== null) || undefined}
              onClick={() => (choice.value = { about, name: each.name, at })}
            >
              <span class="dz-code dz-clipped">{each.name}</span>
              {each.role !== "node" && <span class="dz-muted">{each.role}</span>}
            </button>
          </li>
        ))}
      </ul>
      <section class="dz-stack" aria-label={`Source of ${shown.name}`}>
        {note && <p class="dz-source-note">{note}</p>}
        {shown.is_outdated && <p class="dz-source-note">{outdated(shown)}</p>}
        <ListingView key={keyOf(shown)} listing={shown} onOpen={open} />
        <button
          type="button"
          class="dz-link dz-source-home"
          title={shown.cell ? undefined : shown.file}
          onClick={(event) =>
            open(
              event.currentTarget,
              shown.lines.find((each) => each.number === inside.frames.value[frame]?.line),
            )
          }
        >
          Go to {shown.label}
        </button>
      </section>
    </div>
  );
}

function outdated({ cell, label }: Listing): string {
  return cell
    ? `This is the code as it was before your latest change to ${label}.`
    : `${label} has changed since it was loaded, so these may not be the lines that run.`;
}
