import { actionsOf } from "../canvas/actions";
import { drawingOf, type NodeItem } from "../canvas/drawing";
import { type Edit, useEditor } from "../editor";
import { Button } from "../ui";
import { ChatProperties } from "./ChatProperties";
import { Check, Doc, Hint, Section, SuggestField, TextField } from "./fields";
import { useModelCall } from "./modelCall";
import { CallableField, DeleteButton, ErrorTypesField, Heading, LinkList, NameField, useDescriptions } from "./parts";

type NodeChange = Omit<Extract<Edit, { op: "update_node" }>, "op" | "name">;

const POLICY = [
  ["concurrency", "At once", "no limit", "whole"],
  ["retries", "Retries", "0", "whole"],
  ["backoff", "Back-off", "1 s, doubling", "seconds"],
  ["timeout", "Time-out", "none (seconds)", "seconds"],
] as const;

function parsePorts(text: string): (string | number)[] {
  const names = text.split(/[\s,[\]'"]+/).filter(Boolean);
  return names.map((name) => (/^\d+$/.test(name) ? Number(name) : name));
}

export function NodeProperties({ node }: { node: NodeItem }) {
  const editor = useEditor();
  const links = drawingOf(editor).linksOf(node);
  const [info] = useDescriptions(node.name);
  const call = useModelCall(node.name);
  const update = (change: NodeChange, ...first: Edit[]) =>
    actionsOf(editor).apply(...first, { op: "update_node", name: node.name, ...change });
  if (!node.exists) {
    return (
      <>
        <Heading title={node.name} item={node} />
        <Hint>{node.role === "start" ? "Drag its + to the first node." : "Drag the last node's + here."}</Hint>
      </>
    );
  }
  const setNumber = (option: (typeof POLICY)[number][0], label: string, text: string) => {
    const isWhole = POLICY.some((row) => row[0] === option && row[3] === "whole");
    if ((isWhole ? /^\d*$/ : /^(\d*\.?\d+)?$/).test(text)) return update({ [option]: text && Number(text) });
    editor.notice.value = `${label} takes ${isWhole ? "a whole number" : "a number of seconds"}, not "${text}".`;
    return false;
  };
  const disabled = node.by_code;
  const arriving = links.filter((link) => (link.type === "edge" ? link.target === node.name : link.access === "read"));
  const ports = [...new Set(arriving.flatMap((link) => link.terms.map(([port]) => port)))];
  const batch = node.for_each.join(", ");
  const portOptions = ports
    .filter((port) => port !== "_" && port !== "**" && !node.for_each.map(String).includes(port))
    .map((port) => ({ title: batch ? `${batch}, ${port}` : port }));
  const isBatch = node.for_each.length > 0;
  return (
    <>
      <Heading title="Node" item={node}>
        <DeleteButton items={[node]} />
      </Heading>
      <NameField box={node} disabled={disabled} />
      <CallableField
        label="Function"
        value={node.func}
        placeholder="none: passes through"
        disabled={disabled}
        onCommit={(func, ...first) => update({ func }, ...first)}
      />
      {call && <ChatProperties {...call} />}
      {node.func && !call && info && (info.signature || info.doc) && (
        <Doc code={info.signature}>{info.doc.split("\n\n")[0]}</Doc>
      )}
      {node.nested && <Button onClick={() => editor.openNested(node.name)}>Open nested graph</Button>}
      <TextField label="Label" value={node.label} disabled={disabled} onCommit={(label) => update({ label })} />
      <Check
        label="Wait for a person"
        code="is_break"
        value={node.is_break}
        disabled={disabled}
        onCommit={(is_break) => update({ is_break })}
      />
      <Section title="Batch" disabled={disabled}>
        <SuggestField
          label="For each"
          value={batch}
          placeholder="ports to iterate"
          suggestions={portOptions}
          onCommit={(text) => update({ for_each: parsePorts(text) })}
        />
        <Check
          label="Drop falsy results"
          code="filter"
          value={node.filter}
          disabled={!(isBatch || node.filter)}
          onCommit={(filter) => update({ filter })}
        />
        <Check
          label="Join the result lists"
          code="flat"
          value={node.flat}
          disabled={!(isBatch || node.flat)}
          onCommit={(flat) => update({ flat })}
        />
      </Section>
      {node.func && (
        <Section title="Calls" disabled={disabled}>
          {POLICY.filter(([option]) => !node.nested || option === "concurrency").map(([option, label, placeholder]) => (
            <TextField
              key={option}
              label={label}
              value={String(node.policy[option] ?? "")}
              placeholder={placeholder}
              onCommit={(text) => setNumber(option, label, text.trim())}
            />
          ))}
          {(Boolean(node.policy.retries) || node.retry_on) && (
            <ErrorTypesField
              label="Retry on"
              value={node.retry_on}
              placeholder="any error"
              onCommit={(retry_on) => update({ retry_on })}
            />
          )}
          <CallableField
            label="Fallback"
            value={node.fallback}
            placeholder="none"
            offer={(all) => all.filter(({ kind }) => kind !== "graph")}
            onCommit={(fallback, ...first) => update({ fallback }, ...first)}
          />
        </Section>
      )}
      <LinkList title="In" links={arriving} />
      <LinkList title="Out" links={links.filter((link) => !arriving.includes(link))} />
    </>
  );
}
