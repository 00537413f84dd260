import "./panes.css";
import type { ElementRef } from "../canvas/elements";
import { useEditor } from "../editor";
import type { ProblemView } from "../protocol";
import { Button } from "../ui";

const MOST_LISTED = 200;

function elementsOf({ nodes, edges, keys }: ProblemView): ElementRef[] {
  return [
    ...edges.map(([source, target]): ElementRef => ({ type: "edge", source, target })),
    ...nodes.map((name): ElementRef => ({ type: "node", name })),
    ...keys.map((name): ElementRef => ({ type: "key", name })),
  ];
}

export function ProblemsPane() {
  const editor = useEditor();
  const ofInputs = editor.link.topic("RunInputs").value?.cautions ?? [];
  const cautions = [
    ...(editor.document.value?.cautions ?? []),
    ...ofInputs.map((message): ProblemView => ({ message, hint: "", line: null, nodes: [], edges: [], keys: [] })),
  ];
  const problems = [...(editor.document.value?.problems ?? []), ...cautions];
  const show = (problem: ProblemView) => {
    editor.selection.value = elementsOf(problem);
    editor.showLine(problem.line ?? 1);
  };
  if (problems.length === 0) return <p class="dz-empty">No problems.</p>;
  return (
    <ul class="dz-problems">
      {problems.slice(0, MOST_LISTED).map((problem, index) => (
        <li key={index} class="dz-row" data-caution={cautions.includes(problem) || undefined}>
          <button type="button" class="dz-problem" onClick={() => (editor.selection.value = elementsOf(problem))}>
            {problem.message} <span class="dz-muted">{problem.hint}</span>
          </button>
          {problem.line !== null && (
            <Button kind="quiet" onClick={() => show(problem)}>
              line {problem.line}
            </Button>
          )}
        </li>
      ))}
      {problems.length > MOST_LISTED && <li class="dz-empty">And {problems.length - MOST_LISTED} more.</li>}
    </ul>
  );
}
