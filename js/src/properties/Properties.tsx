import "./properties.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { actionsOf } from "../canvas/actions";
import { useSingleClicks } from "../canvas/clicks";
import { describe, drawingOf, type Item, isNode } from "../canvas/drawing";
import { idOf } from "../canvas/elements";
import { useEditor } from "../editor";
import { Button } from "../ui";
import { focusedElement } from "../ui/focusedElement";
import { ForeignProperties } from "./ForeignProperties";
import { Hint } from "./fields";
import { GraphProperties, ScopeProperties } from "./GraphProperties";
import { KeyProperties } from "./KeyProperties";
import { LinkProperties } from "./LinkProperties";
import { NodeProperties } from "./NodeProperties";
import { DeleteButton, Heading } from "./parts";

const MOST_LISTED = 8;

function Several({ items }: { items: readonly Item[] }) {
  const editor = useEditor();
  const other = drawingOf(editor).view.value?.kind === "flow" ? "decision" : "flow";
  const listed = items.slice(0, MOST_LISTED).map(describe).join(", ");
  return (
    <>
      <Heading title={`${items.length} selected`}>
        <DeleteButton items={items} />
      </Heading>
      <Hint>{items.length > MOST_LISTED ? `${listed}, …` : listed}</Hint>
      {items.filter(isNode).length > 1 && (
        <Button onClick={() => actionsOf(editor).addScope(items)}>Put in a {other} scope</Button>
      )}
    </>
  );
}

function One({ item }: { item: Item }) {
  if (item.type === "node") return <NodeProperties node={item} />;
  if (item.type === "key") return <KeyProperties stateKey={item} />;
  return item.type === "scope" ? <ScopeProperties scope={item} /> : <LinkProperties link={item} />;
}

/** The pane is made anew for each element, so that no draft outlives its element. The keyboard's place is kept. */
function useKeptFocus(subject: string) {
  const pane = useRef<HTMLDivElement>(null);
  const activeElement = focusedElement();
  const label = pane.current?.contains(activeElement) ? (activeElement?.getAttribute("aria-label") ?? "") : null;
  useLayoutEffect(() => {
    if (label === null || pane.current?.contains(focusedElement())) return;
    const same = pane.current?.querySelector<HTMLElement>(`[aria-label="${CSS.escape(label)}"]`);
    (same ?? pane.current)?.focus({ preventScroll: true });
  }, [subject]);
  return pane;
}

function backToCanvas(event: KeyboardEvent): void {
  if (event.key !== "Escape" || event.defaultPrevented) return;
  event.preventDefault();
  const root = (event.currentTarget as HTMLElement).closest("[data-designer]");
  root?.querySelector<HTMLElement>(".dz-surface")?.focus({ preventScroll: true });
}

export function Properties() {
  const editor = useEditor();
  const [drawing, library] = [drawingOf(editor), editor.library.value];
  const [view, selected] = [drawing.view.value, drawing.selected.value];
  const [item] = selected;
  const subject = JSON.stringify([view?.path, selected.length, item && idOf(item)]);
  const pane = useKeptFocus(subject);
  const singleClicks = useSingleClicks("button, [role=option]");
  if (!view?.has_graph) return <p class="dz-empty">A graph's properties show here.</p>;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Escape bubbles up from the controls inside.
    <div ref={pane} class="dz-properties" tabIndex={-1} onKeyDown={backToCanvas} {...singleClicks}>
      <div key={subject} class="dz-form">
        {library ? (
          <ForeignProperties view={view} library={library} item={selected.length === 1 ? item : undefined} />
        ) : selected.length > 1 ? (
          <Several items={selected} />
        ) : item ? (
          <One item={item} />
        ) : (
          <GraphProperties view={view} />
        )}
      </div>
    </div>
  );
}
