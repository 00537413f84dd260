// A file is opened as Jupyter opens a path in a traceback. This is outside anywidget's API, so it may be absent.
import type { Model } from "./model";
import { optionalAnswer } from "./optional";

const PATIENCE_MS = 5000;

interface Renderers {
  resolver?: { resolvePath?(path: string): Promise<{ path: string; scope: string } | null> };
  linkHandler?: { handlePath?(link: HTMLElement, path: string, scope: string, fragment: string): void };
}

/** Opens one of the kernel's files at a line. False if the page cannot reach it. */
export type GoToFile = (file: string, line: number) => Promise<boolean>;

export function fileOpenerOf(model: Model): GoToFile {
  const linkTo = async (file: string, line: number) => {
    const { resolver, linkHandler } =
      (model.widget_manager as { rendermime?: Renderers } | undefined)?.rendermime ?? {};
    const place = await resolver?.resolvePath?.(file);
    if (place?.scope !== "server" || !linkHandler?.handlePath) return undefined;
    const link = document.createElement("a");
    linkHandler.handlePath(link, place.path, place.scope, `#line=${line - 1}`);
    return link;
  };
  return async (file, line) => {
    const link = await optionalAnswer(() => linkTo(file, line), PATIENCE_MS);
    link?.click();
    return link !== undefined;
  };
}
