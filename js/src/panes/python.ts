import { acceptCompletion, autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python, pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentUnit, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { lintGutter } from "@codemirror/lint";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap, lineNumbers } from "@codemirror/view";
import type { Link } from "../link/link";
import { colours } from "./highlight";

const NAME = /[\p{L}\p{N}_]*$/u;
const DOTTED_NAME = /[\p{L}\p{N}_.]*$/u;
const NODE_OR_KEY = /[\p{L}\p{N}_/]*$/u;

function kernelNames(link: Link): CompletionSource {
  return async ({ state, pos, explicit }) => {
    const inside = syntaxTree(state).resolveInner(pos, -1).name;
    const before = state.sliceDoc(state.doc.lineAt(pos).from, pos);
    const in_string = inside === "String";
    const typed = (in_string ? NODE_OR_KEY : NAME).exec(before)?.[0] ?? "";
    const owner = in_string ? "" : (DOTTED_NAME.exec(before)?.[0] ?? "").replace(NAME, "");
    const isEdgeString = /\b[VE]\(|puts\s*=/.test(before);
    const isInvited = in_string ? isEdgeString && typed : typed || owner;
    if (inside === "Comment" || owner === "." || !(explicit || isInvited)) return null;
    const options = await link.request("Complete", { owner, in_string }).catch(() => []);
    return {
      from: pos - typed.length,
      options,
      validFor: new RegExp(`^${(in_string ? NODE_OR_KEY : NAME).source}`, "u"),
    };
  };
}

export function pythonSetup(link: Link): Extension {
  return [
    python(),
    pythonLanguage.data.of({ autocomplete: kernelNames(link) }),
    indentUnit.of("    "),
    syntaxHighlighting(colours),
    lineNumbers(),
    highlightActiveLineGutter(),
    lintGutter(),
    bracketMatching(),
    history(),
    autocompletion({ icons: false }),
    keymap.of([{ key: "Tab", run: acceptCompletion }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
    EditorView.contentAttributes.of({ "aria-label": "Python source", tabindex: "0" }),
  ];
}
