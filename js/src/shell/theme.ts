import { type ReadonlySignal, signal } from "@preact/signals";

function pageTheme(): "light" | "dark" {
  const { jpThemeLight, vscodeThemeKind, theme } = document.body.dataset;
  const dark = jpThemeLight === "false" || theme === "dark" || /dark|contrast$/.test(vscodeThemeKind ?? "");
  return dark || document.documentElement.getAttribute("theme") === "dark" ? "dark" : "light";
}

const current = signal(pageTheme());
const observer = new MutationObserver(() => {
  current.value = pageTheme();
});
observer.observe(document.body, { attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind", "data-theme"] });
observer.observe(document.documentElement, { attributeFilter: ["theme"] });

/** The theme of JupyterLab, VS Code, marimo or Colab around us. */
export const theme: ReadonlySignal<"light" | "dark"> = current;
