/** A link's port mapping: a row for each port of the receiver, with the part of the sender's value that it gets. */

import { formatTerms } from "../canvas/actions";
import type { Link } from "../canvas/drawing";
import type { OutputField, ParameterInfo } from "../protocol";
import { Button } from "../ui";
import { Hint, Section, Suggest, SuggestField, type Suggestion, usePending } from "./fields";

type Term = [port: string, path: string];

interface Props {
  link: Link;
  parameters: readonly ParameterInfo[];
  fields: readonly OutputField[];
  /** The fields that the sender's output had when it last ran. */
  seen: readonly string[];
  /** The ports that other links fill. */
  filled: readonly string[];
  onCommit(mapping: string): unknown;
}

const NOTHING: Term = ["_", "."];

function portSuggestions({ link, parameters }: Props): Suggestion[] {
  if (link.type === "binding" && link.access === "write") {
    return [{ title: "0", note: "Store the value itself. A name stores a dict with that key." }];
  }
  const positions = parameters.filter((each) => each.by_position).map(({ name }) => name);
  return [
    ...parameters
      .filter((each) => each.by_keyword)
      .map(({ name, annotation, required }) => ({
        title: name,
        detail: annotation && `: ${annotation}`,
        tag: required ? "required" : undefined,
      })),
    ...(positions.length > 0 ? positions : ["first argument"]).map((name, at) => ({ title: `${at}`, tag: name })),
    { title: "**", tag: "a port for each key" },
    { title: "_", tag: "deliver nothing" },
  ];
}

function pathSuggestions({ fields, seen }: Props): Suggestion[] {
  const annotated = new Set(fields.map(({ path }) => path));
  return [
    { title: ".", tag: "the whole value" },
    ...fields.map(({ path, annotation }) => ({ title: path, detail: annotation && `: ${annotation}` })),
    ...seen.filter((path) => !annotated.has(path)).map((path) => ({ title: path, tag: "last run" })),
    { title: "**", tag: "its attributes as a dict" },
  ];
}

/** The first parameter that nothing fills, fed by the field of the same name if there is one. */
function nextTerm({ parameters, fields, seen, filled }: Props, terms: readonly Term[]): Term {
  const used = new Set([...filled, ...terms.map(([port]) => port)]);
  const open = parameters.filter(({ name, by_position }, at) => !used.has(name) && !(by_position && used.has(`${at}`)));
  const parameter = open.find((each) => each.by_keyword);
  let position = 0;
  while (used.has(`${position}`)) position++;
  const port = parameter?.name ?? `${position}`;
  return [port, seen.includes(port) || fields.some(({ path }) => path === port) ? port : "."];
}

export function MappingEditor(props: Props) {
  const [terms, setTerms] = usePending<readonly Term[]>(props.link.terms, (wanted) =>
    props.onCommit(formatTerms(wanted)),
  );
  const change = (wanted: readonly Term[]) => setTerms(wanted.length > 0 ? wanted : [NOTHING]);
  const delivering = terms.filter(([port]) => port !== "_");
  const shared = delivering.find(([port]) => port !== "**" && props.filled.includes(port));
  const [ports, paths] = [portSuggestions(props), pathSuggestions(props)];
  return (
    <Section title="Mapping" disabled={props.link.by_code}>
      {terms.map(([port, path], at) => (
        <div key={at} class="dz-term">
          <Suggest
            label={`Port ${at + 1}`}
            value={port}
            suggestions={ports}
            onCommit={(text) => change(text ? terms.with(at, [text, path]) : terms.toSpliced(at, 1))}
          />
          <span aria-hidden="true">=</span>
          <Suggest
            label={`Path ${at + 1}`}
            value={path}
            suggestions={paths}
            onCommit={(text) => change(terms.with(at, [port, text || "."]))}
          />
          <Button
            kind="quiet"
            label={`Remove port ${at + 1}`}
            disabled={delivering.length === 0}
            onClick={() => change(terms.toSpliced(at, 1))}
          >
            ✕
          </Button>
        </div>
      ))}
      {shared && (
        <Hint>
          Another link also feeds port <code>{shared[0]}</code>. Reads come after edges, and only the last value is
          kept.
        </Hint>
      )}
      <Button label="Add port" onClick={() => change([...delivering, nextTerm(props, terms)])}>
        + Port
      </Button>
      <SuggestField
        caption="As text"
        label="Mapping as text"
        value={formatTerms(terms)}
        placeholder="port=path, …"
        onCommit={props.onCommit}
      />
    </Section>
  );
}
