// The widget's output also holds a picture for viewers that have no kernel. This keeps it equal to the canvas.
import type { Link } from "./link";
import type { Notebook } from "./notebook";

const WIDGET = "application/vnd.jupyter.widget-view+json";
const QUIET_MS = 400;

/** Gives a function that brings the picture up to date at once, for saving. */
export function keepStillPicture(link: Link, notebook: Notebook | undefined, widget: string, closed: AbortSignal) {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const cancel = () => {
    clearTimeout(timer);
    timer = undefined;
  };
  const refresh = async () => {
    cancel();
    // With no kernel, the last picture stays.
    const picture = notebook && (await link.request("ReadStillPicture", {}).catch(() => undefined));
    if (picture) replacePicture(notebook, widget, picture);
  };
  const refreshWhenQuiet = () => {
    cancel();
    timer = setTimeout(refresh, QUIET_MS);
  };
  const unsubscribe = link.topic("CanvasView").subscribe((view) => (view ? refreshWhenQuiet() : cancel()));
  // The next gesture would have to wait while the kernel drew the picture.
  const putOff = ({ target }: Event) => {
    if (timer && target instanceof Element && target.closest("[data-designer]")) refreshWhenQuiet();
  };
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, putOff, { capture: true, signal: closed });
  closed.addEventListener("abort", () => {
    cancel();
    unsubscribe();
  });
  return refresh;
}

function replacePicture(notebook: Notebook, widget: string, picture: Record<string, string>): void {
  for (const cell of notebook.cells) {
    for (const [at, output] of (cell.getOutputs?.() ?? []).entries()) {
      const { "image/svg+xml": svg, "text/html": _, ...rest } = output.data ?? {};
      const isOurs = (rest[WIDGET] as { model_id?: string } | undefined)?.model_id === widget;
      if (!isOurs || svg === picture["image/svg+xml"]) continue;
      // Jupyter saves a change of this origin, but does not draw the output again, which would reset the editor.
      cell.updateOutputs?.(at, at + 1, [{ ...output, data: { ...rest, ...picture } }], "silent-change");
    }
  }
}
