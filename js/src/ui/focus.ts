import { focusedElement } from "./focusedElement";

/** Moves the focus among the buttons of the element that handles a key, and gives the one it moved to. */
export function moveFocus(event: KeyboardEvent, backKey: string, forwardKey: string): HTMLElement | undefined {
  const buttons = [
    ...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("button:enabled, [role=button]"),
  ];
  const at = buttons.indexOf(event.target as HTMLElement);
  const to = { [backKey]: at - 1, [forwardKey]: (at + 1) % buttons.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return undefined;
  event.preventDefault();
  buttons.at(to)?.focus();
  return buttons.at(to);
}

/** Whether a question at `element` may take the focus: the user is typing in no cell, and in no box of this editor. */
export function isFocusFree(element: Element | null): boolean {
  const [root, focused] = [element?.closest("[data-designer]"), focusedElement()];
  return focused === document.body || !!(root?.contains(focused) && focused?.matches("button, [data-designer]"));
}

/** When the focused control is removed, as Retry is once pressed, the focus goes to `root`, so that its keys still work. */
export function catchFallingFocus(root: HTMLElement): () => void {
  let focused: Element | null = null;
  const remember = (event: FocusEvent) => (focused = event.target as Element);
  // A browser may send this for a removal too, just before it is made.
  const forget = ({ target }: FocusEvent) =>
    queueMicrotask(() => {
      if (focused === target && focused?.isConnected && focusedElement() !== focused) focused = null;
    });
  const observer = new MutationObserver(() => {
    if (!focused || focused.isConnected) return;
    focused = null;
    if (focusedElement() === document.body) root.focus({ preventScroll: true });
  });
  observer.observe(root, { childList: true, subtree: true });
  root.addEventListener("focusin", remember);
  root.addEventListener("focusout", forget);
  return () => observer.disconnect();
}

/** Notebook 7 hears a key before we do, and its shortcuts for cells match a focused button before they reach our root. */
export function keepShortcutsAway({ target }: FocusEvent): void {
  if (target instanceof HTMLElement || target instanceof SVGElement) target.dataset.lmSuppressShortcuts = "true";
}
