/** Moves the focus among the buttons of the element that handles a key, and gives the one it moved to. */
export function moveFocus(event: KeyboardEvent, backKey: string, forwardKey: string): HTMLElement | undefined {
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("button:enabled")];
  const at = buttons.indexOf(event.target as HTMLElement);
  const to = { [backKey]: at - 1, [forwardKey]: (at + 1) % buttons.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return undefined;
  event.preventDefault();
  buttons.at(to)?.focus();
  return buttons.at(to);
}
