/** What there is to know of another library's graph, none of which can be changed here. */

import { drawingOf, type Item, type KeyItem, type Link, type NodeItem } from "../canvas/drawing";
import { useEditor } from "../editor";
import type { CanvasView } from "../protocol";
import { Button } from "../ui";
import { Doc, Hint, Section } from "./fields";
import { Heading, LinkList, useDescriptions } from "./parts";

function ForeignNode({ node }: { node: NodeItem }) {
  const editor = useEditor();
  const links = drawingOf(editor).linksOf(node);
  const [info] = useDescriptions(node.name);
  const edges = links.filter((link) => link.type === "edge");
  return (
    <>
      <Heading title={node.name} />
      {node.func && !node.nested && info && (
        <Doc code={info.kind === "function" ? node.func + info.signature : node.func}>
          {info.kind === "function" && info.doc.split("\n\n")[0]}
        </Doc>
      )}
      {editor.report.value && node.detail && <pre class="dz-text">{node.detail}</pre>}
      {node.for_each.length > 0 && !editor.report.value && <Hint>It runs once for each Send.</Hint>}
      {node.label.includes("next: unknown") && (
        <Hint>Its code works out which node comes next. Each edge is drawn once a run has taken it.</Hint>
      )}
      {node.nested && <Button onClick={() => editor.openNested(node.name)}>Open nested graph</Button>}
      {node.func && !node.nested && !editor.report.value && (
        <Button onClick={() => editor.showSource()}>Show source</Button>
      )}
      <LinkList title="In" links={edges.filter((edge) => edge.target === node.name)} />
      <LinkList title="Out" links={edges.filter((edge) => edge.source === node.name)} />
      <LinkList title="State keys that its code names" links={links.filter((link) => link.type === "binding")} />
    </>
  );
}

function ForeignKey({ stateKey: key }: { stateKey: KeyItem }) {
  const editor = useEditor();
  return (
    <>
      <Heading title="State key" />
      <Doc code={key.annotation ? `${key.name}: ${key.annotation}` : key.name}>
        {key.setter ? `A write is merged by ${key.setter}.` : !editor.report.value && "A write replaces the value."}
      </Doc>
      <LinkList title="Nodes whose code names it" links={drawingOf(editor).linksOf(key)} />
    </>
  );
}

function ForeignLink({ link }: { link: Link }) {
  return (
    <>
      <Heading title={link.type === "edge" ? "Edge" : `State ${link.access}`} />
      <pre class="dz-text">{link.detail}</pre>
    </>
  );
}

function ForeignGraph({ view, library }: { view: CanvasView; library: string }) {
  const editor = useEditor();
  const drawing = drawingOf(editor);
  return (
    <>
      <Heading title={`${library} graph`} />
      {!editor.report.value && <Hint>Its structure is read only here. Change it in its cell, and run that again.</Hint>}
      <Section title={`State: ${view.state_class}`}>
        <div class="dz-rows">
          {view.keys.map(({ name, type, setter }) => (
            <button
              key={name}
              class="dz-row dz-clipped"
              type="button"
              title={`${name}: ${type}`}
              onClick={() => drawing.select({ type: "key", name })}
            >
              {name} <span class="dz-option-detail">{setter ? `merged by ${setter}` : type}</span>
            </button>
          ))}
        </div>
      </Section>
    </>
  );
}

export function ForeignProperties({ view, library, item }: { view: CanvasView; library: string; item?: Item }) {
  if (!item || item.type === "scope") return <ForeignGraph view={view} library={library} />;
  if (item.type === "node") return <ForeignNode node={item} />;
  return item.type === "key" ? <ForeignKey stateKey={item} /> : <ForeignLink link={item} />;
}
