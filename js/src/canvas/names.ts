/** Python's names, as far as the editor must tell them from expressions and make up new ones. */

const IDENTIFIER = /^[\p{ID_Start}_]\p{ID_Continue}*$/u;
const KEYWORDS = new Set(
  `False None True and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

export function isIdentifier(text: string): boolean {
  return IDENTIFIER.test(text) && !KEYWORDS.has(text);
}

export function unusedName(wanted: string, taken: Iterable<string>, separator = "_"): string {
  const used = new Set(taken);
  let name = wanted;
  for (let count = 2; used.has(name); count++) name = `${wanted}${separator}${count}`;
  return name;
}

/** A node's name from what it runs: `search` for `tools.search`, and `chat` for `Chat(model="m")`. */
export function nameFor(expression: string): string {
  const last = expression.split("(")[0]?.split(".").at(-1)?.trim() ?? "";
  return isIdentifier(last) ? last.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_").toLowerCase() : "step";
}

/** Makes a condition of what was typed: a test such as `output["ok"]` becomes a lambda, and a callable stays. */
export function asCondition(text: string): string {
  const code = text.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, "''");
  const testsOutput = /(?<![.\w])output\b(?!\s*=[^=])/.test(code) && !/\blambda\b[^:]*\boutput\b/.test(code);
  return testsOutput ? `lambda output: ${text.trim()}` : text.trim();
}
