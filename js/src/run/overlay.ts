import type { KeyRun, NodeRun, RunOverlay } from "../canvas/overlay";
import type { BreakpointRow, Moment, RunState } from "../protocol";
import { duration, type Path, samePath, startsWith } from "./format";
import { shortCost } from "./money";

/** What the canvas paints on the graph at `level`. What goes on deeper down shows on the node that holds it. */
export function paintOverlay(
  level: Path,
  state: RunState | undefined,
  moment: Moment | undefined,
  breakpoints: readonly BreakpointRow[],
): RunOverlay {
  const nodes = new Map<string, NodeRun>();
  const isHere = (path: Path) => samePath(path.slice(0, -1), level);
  const markHolder = (path: Path, marks: NodeRun) => {
    const name = path[level.length];
    if (name !== undefined && startsWith(path, level)) nodes.set(name, { ...nodes.get(name), ...marks });
  };
  const mark = (path: Path, marks: NodeRun) => isHere(path) && markHolder(path, marks);

  for (const { rule, enabled } of breakpoints.toSorted((a, b) => Number(a.enabled) - Number(b.enabled))) {
    const conditional = rule.when || rule.visit || rule.kind === "after";
    if (rule.kind !== "change")
      mark(rule.target, { breakpoint: enabled ? (conditional ? "conditional" : "on") : "off" });
  }
  if (!state || state.status === "idle") return { nodes, taken: [], context: [], keys: new Map() };

  const trail = moment?.trail ?? state.trail;
  for (const { path, count } of trail.visits) mark(path, { visits: count });
  for (const { path, names } of moment?.outputs ?? []) mark(path, { outputFields: names });
  for (const { path, seconds, bill } of moment?.usage ?? [])
    mark(path, { usage: { cost: shortCost(bill), time: duration(seconds) } });
  for (const path of state.changed) markHolder(path, { changed: true });
  if (moment?.trail) {
    if (moment.node) markHolder(moment.node, { phase: "paused" });
  } else {
    for (const { path, done, total } of state.batches) mark(path, { batch: { done, total } });
    for (const path of state.waiting) markHolder(path, { phase: "waiting" });
    if (state.node && state.status !== "finished") markHolder(state.node, { phase: state.status });
    for (const path of state.running) markHolder(path, { phase: "running" });
  }

  const keys = new Map<string, KeyRun>();
  for (const { entry, length } of moment?.states.find(({ graph }) => samePath(graph, level))?.keys ?? []) {
    keys.set(entry.label, { note: length === null ? undefined : `[${length}]`, changed: entry.change !== null });
  }
  const edges = trail.edges.filter(({ graph }) => samePath(graph, level));
  return {
    nodes,
    keys,
    isOver: state.status === "finished" && !moment?.trail,
    taken: edges.map((edge, at) => ({ ...edge, last: at === edges.length - 1 && state.status !== "finished" })),
    context: (moment?.context ?? [])
      .filter(({ path }) => isHere(path))
      .map(({ path, key, access }) => ({ node: path.at(-1) ?? "", key, access })),
  };
}
