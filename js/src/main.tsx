import "./shell/theme.css";
import { render } from "preact";
import { Editor, EditorContext } from "./editor";
import { Link } from "./link/link";
import type { Bundle } from "./link/model";
import { Shell } from "./shell/Shell";

export const connect: Bundle["connect"] = (model, closed) => {
  const editor = new Editor(new Link(model, closed), closed);
  return {
    mount(element, removed) {
      render(
        <EditorContext.Provider value={editor}>
          <Shell />
        </EditorContext.Provider>,
        element,
      );
      removed.addEventListener("abort", () => render(null, element));
    },
  };
};
