export type Path = readonly string[];

export function samePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((name, depth) => path[depth] === name);
}

// toLocaleString makes a formatter for each call.
const GROUPED = new Intl.NumberFormat("en");

export function count(amount: number, noun: string): string {
  return `${GROUPED.format(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Steps are numbered from 1 for people. */
export function stepNumber(step: number): string {
  return GROUPED.format(step + 1);
}

export function duration(seconds: number): string {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}
