import { useState } from "preact/hooks";
import { actionsOf } from "../canvas/actions";
import { isFreeName, useCatalog } from "../canvas/catalog";
import { drawingOf, type ScopeItem } from "../canvas/drawing";
import { type Edit, useEditor } from "../editor";
import type { CanvasView } from "../protocol";
import { Button } from "../ui";
import { Check, ExpressionField, Hint, Section, Select, TextField } from "./fields";
import { Heading, KINDS } from "./parts";

type GraphChange = Omit<Extract<Edit, { op: "update_graph" }>, "op">;

export function GraphProperties({ view }: { view: CanvasView }) {
  const editor = useEditor();
  const drawing = drawingOf(editor);
  const [isOpen, setOpen] = useState(false);
  const catalog = useCatalog(isOpen);
  const update = (change: GraphChange, ...first: Edit[]) =>
    actionsOf(editor).apply(...first, { op: "update_graph", ...change });
  const writeNew = (name: string) => ({
    title: `Write a new class ${name}`,
    value: name,
    pick: () => update({ state: name }, { op: "add_state_class", name }),
  });
  const classes = (catalog?.states ?? []).map(({ name, members }) => ({
    title: name,
    note: members.map((member) => member.name).join(", "),
  }));
  return (
    <>
      <Heading title="Graph" />
      <TextField label="Name" value={view.name} onCommit={(name) => update({ name })} />
      <Select label="Type" value={view.kind} options={KINDS} onCommit={(kind) => update({ kind })} />
      <ExpressionField
        caption="State"
        label="State class"
        value={view.state}
        placeholder="none: any key, untyped"
        suggestions={classes}
        more={(typed) => (catalog && isFreeName(typed, catalog) ? [writeNew(typed)] : [])}
        onOpen={setOpen}
        onCommit={(state) => update({ state })}
      />
      <Check
        label="First true condition wins"
        value={view.first_match}
        onCommit={(first_match) => update({ first_match })}
      />
      {view.scopes.length > 0 && (
        <Section title="Scopes">
          <div class="dz-rows">
            {drawing.scopes.value.map((scope) => (
              <button key={scope.index} class="dz-row dz-clipped" type="button" onClick={() => drawing.select(scope)}>
                {scope.kind} scope <span class="dz-option-detail">{scope.nodes.join(", ")}</span>
              </button>
            ))}
          </div>
        </Section>
      )}
      <Hint>Select a node, an edge or a state key to edit it here.</Hint>
    </>
  );
}

export function ScopeProperties({ scope }: { scope: ScopeItem }) {
  const actions = actionsOf(useEditor());
  return (
    <>
      <Heading title="Scope" item={scope} />
      <Select
        label="Kind"
        value={scope.kind}
        options={KINDS}
        onCommit={(kind) => actions.apply({ op: "update_scope", index: scope.index, kind })}
      />
      <Hint>It sets the kind of the edges among {scope.nodes.join(", ") || "the nodes that are put in it"}.</Hint>
      <Button onClick={() => actions.remove([scope])}>Remove the scope, keep its nodes</Button>
    </>
  );
}
