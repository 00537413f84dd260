/** Copied nodes are plain Python on the system's clipboard, so they paste into a cell as well as into any canvas. */

/** The latest copy, for as long as the system's clipboard does not hold it: a page may be refused access. */
let unshared: Promise<string | undefined> | undefined;

export function copyText(pending: Promise<string | undefined>): void {
  unshared = pending;
  pending
    .then(async (text) => {
      if (text !== undefined) await navigator.clipboard.writeText(text);
      if (unshared === pending) unshared = undefined;
    })
    .catch(() => {});
}

/** `offered` is the text of a paste event. Without one, the browser may ask the user first. */
export async function pastedText(offered?: string): Promise<string | undefined> {
  return (await unshared) ?? offered ?? navigator.clipboard?.readText().catch(() => undefined);
}
