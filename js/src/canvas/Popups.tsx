/** What opens over the canvas. One thing is open at a time, and closing it gives the focus back to the canvas. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { moveFocus } from "../ui/focus";
import { AddKey } from "./AddKey";
import { PickBranch } from "./branches";
import { commandsOf, contextOf, showKey } from "./commands";
import type { Box, Point } from "./drawing";
import { Help } from "./Help";
import { AddNode, Connect, Find } from "./pickers";
import type { Popup, Stage } from "./stage";

const INSET = 8;
const UNDER_TOOLBAR = { x: 10, y: 42 };

/** Keeps an element inside the canvas, as near to `at` as it fits. */
export function usePlacement(at: Point, align: "corner" | "centre" = "corner") {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [element, room] = [ref.current, ref.current?.parentElement];
    if (!element || !room) return;
    const place = () => {
      const within = (wanted: number, free: number) => `${Math.max(INSET, Math.min(wanted, free - INSET))}px`;
      const left = at.x - (align === "centre" ? element.offsetWidth / 2 : 0);
      element.style.left = within(left, room.clientWidth - element.offsetWidth);
      element.style.top = within(at.y, room.clientHeight - element.offsetHeight);
    };
    const observer = new ResizeObserver(place);
    place();
    observer.observe(element);
    return () => observer.disconnect();
  }, [at.x, at.y, align]);
  return ref;
}

interface PanelProps {
  stage: Stage;
  label: string;
  at?: Point;
  kind?: "search" | "form" | "menu" | "help";
  children: ComponentChildren;
}

function Panel({ stage, label, at = UNDER_TOOLBAR, kind = "search", children }: PanelProps) {
  const ref = usePlacement(at);
  const popup = useRef(stage.popup.peek()).current;
  useLayoutEffect(() => {
    ref.current?.querySelector<HTMLElement>("input, button, [tabindex]")?.focus({ preventScroll: true });
  }, [ref]);
  return (
    // biome-ignore lint/a11y: the role is one of two, and both take a label and keys.
    <div
      ref={ref}
      class={`dz-floating dz-column dz-popup dz-popup-${kind}`}
      role={kind === "menu" ? "menu" : "dialog"}
      aria-label={label}
      tabIndex={-1}
      onFocusOut={({ relatedTarget }) => {
        // Without a target, it is the window that lost the focus.
        const hasLeft = relatedTarget instanceof Node && !ref.current?.contains(relatedTarget);
        if (hasLeft && stage.popup.peek() === popup) stage.popup.value = null;
      }}
      // Windows asks for its own menu when the button comes up, and by then ours is under the pointer.
      onContextMenu={(event) => kind === "menu" && event.preventDefault()}
      onKeyDown={(event) => {
        if (kind === "menu") moveFocus(event, "ArrowUp", "ArrowDown");
        if (event.key !== "Escape") return;
        event.preventDefault();
        stage.close();
      }}
    >
      {children}
    </div>
  );
}

function MenuItems({ stage, at }: { stage: Stage; at: Point }) {
  const context = contextOf(stage, "", stage.viewport.toGraph(at));
  const wanted = context.selected.length > 0 ? "selection" : "canvas";
  return commandsOf(stage).map(({ title, keys, menu, plan }) => {
    const action = menu === wanted && plan(context);
    const run = () => {
      stage.close();
      if (action) void action();
    };
    return (
      action && (
        <button key={title} type="button" role="menuitem" aria-label={title} onClick={run}>
          {title} <span class="dz-muted">{showKey(keys[0] ?? "")}</span>
        </button>
      )
    );
  });
}

function Rename({ stage, box }: { stage: Stage; box: Box }) {
  const input = useRef<HTMLInputElement>(null);
  const isOver = useRef(false);
  useLayoutEffect(() => {
    stage.viewport.reveal(stage.elements(box));
    const place = stage.placeOf(box) ?? box.place;
    const { x, y } = stage.viewport.toScreen({
      x: place.x,
      y: place.y + (("texts" in box && box.texts[0]?.box.y) || 0),
    });
    const width = Math.max(120, place.width * stage.cy.zoom() - 8);
    Object.assign(input.current?.style ?? {}, { left: `${x - width / 2}px`, top: `${y - 13}px`, width: `${width}px` });
    input.current?.focus({ preventScroll: true });
    input.current?.select();
  }, [stage, box]);
  // A text box cannot hold a line break, so a name with one must not count as changed merely by being shown.
  const shown = box.name.replace(/[\r\n]/g, "");
  const finish = (text: string) => {
    if (isOver.current) return;
    isOver.current = true;
    stage.popup.value = null;
    if (text.trim() && text !== shown) void stage.actions.rename(box, text.trim());
  };
  return (
    <input
      ref={input}
      class="dz-input dz-rename"
      aria-label="New name"
      spellcheck={false}
      defaultValue={shown}
      onBlur={(event) => finish(event.currentTarget.value)}
      onKeyDown={(event) => {
        if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
        event.preventDefault();
        finish(event.key === "Enter" ? event.currentTarget.value : shown);
        stage.focus();
      }}
    />
  );
}

export function OpenPopup({ stage, popup }: { stage: Stage; popup: Popup }) {
  const panel = (label: string, content: ComponentChildren, rest: Partial<PanelProps> = {}) => (
    <Panel key={label} stage={stage} label={label} {...rest}>
      {content}
    </Panel>
  );
  const at = "at" in popup && popup.at ? stage.viewport.toScreen(popup.at) : undefined;
  switch (popup.type) {
    case "add-node":
      return panel("New node", <AddNode stage={stage} destination={popup} />, { at });
    case "add-key":
      return panel("New state key", <AddKey stage={stage} />, { kind: "form" });
    case "connect":
      return panel("New link", <Connect stage={stage} from={popup.from} />);
    case "branch":
      return panel("New branch", <PickBranch stage={stage} {...popup} />, { at });
    case "find":
      return panel("Search", <Find stage={stage} />);
    case "help":
      return panel("Keys and gestures", <Help />, { kind: "help", at: { x: 0, y: 0 } });
    case "menu":
      return panel("Actions", <MenuItems stage={stage} at={popup.at} />, { kind: "menu", at: popup.at });
    case "rename":
      return <Rename stage={stage} box={popup.box} />;
  }
}
