// All that a notebook saves of the editor. The rest is asked of the kernel, once a page.
import type { Bundle, Model, Wire } from "./link/model";
import { wireTo } from "./link/wire";

const RETRY_MS = 5000;
const TOGETHER_MS = 300;

const page = globalThis as { designerBundles?: Map<string, Slot> };

interface Installed {
  bundle: Bundle;
  styles: HTMLStyleElement;
}

interface Slot {
  promise: Promise<Installed>;
  resolve(installed: Promise<Installed>): void;
  arrived: boolean;
  asked: number;
}

function slotFor(id: string) {
  page.designerBundles ??= new Map();
  let slot = page.designerBundles.get(id);
  if (!slot) {
    let resolve: Slot["resolve"] = () => {};
    const promise = new Promise<Installed>((given) => {
      resolve = given;
    });
    slot = { promise, resolve, arrived: false, asked: Number.NEGATIVE_INFINITY };
    page.designerBundles.set(id, slot);
  }
  return slot;
}

async function install([script, css]: DataView<ArrayBuffer>[]): Promise<Installed> {
  const styles = document.head.appendChild(document.createElement("style"));
  styles.textContent = new TextDecoder().decode(css);
  const url = URL.createObjectURL(new Blob(script ? [script] : [], { type: "text/javascript" }));
  return { bundle: await import(url).finally(() => URL.revokeObjectURL(url)), styles };
}

/** The page's styles do not reach into a shadow root, which is where marimo draws a widget. */
function styleShadowRoot(element: HTMLElement, styles: HTMLStyleElement, removed: AbortSignal): void {
  const root = element.getRootNode();
  if (!(root instanceof ShadowRoot)) return;
  const copy = root.appendChild(styles.cloneNode(true) as HTMLStyleElement);
  removed.addEventListener("abort", () => copy.remove());
}

export default () => {
  let connect: () => Promise<ReturnType<Bundle["connect"]> & Pick<Installed, "styles">>;
  return {
    // anywidget holds back messages until this returns, so it must not wait for one.
    initialize({ model, signal }: { model: Model; signal: AbortSignal }) {
      const slot = slotFor(model.get("_bundle"));
      model.on("msg:custom", (message, buffers) => {
        if (!("bundle" in message) || slot.arrived) return;
        slot.arrived = true;
        slot.resolve(install(buffers));
      });
      let wire: Wire;
      // Widgets that appear together share one request. Each retries by itself, since another's kernel may be gone.
      const ask = (insist: boolean) => {
        if (slot.arrived || signal.aborted) return;
        if (insist || performance.now() - slot.asked >= TOGETHER_MS) {
          slot.asked = performance.now();
          wire.send({ bundle: true });
        }
        setTimeout(() => ask(true), RETRY_MS);
      };
      let editor: ReturnType<typeof connect> | undefined;
      connect = () => {
        if (!editor) {
          wire = wireTo(model);
          ask(false);
        }
        editor ??= slot.promise.then(({ bundle, styles }) => ({ ...bundle.connect(model, wire, signal), styles }));
        return editor;
      };
    },
    async render({ el, signal }: { el: HTMLElement; signal: AbortSignal }) {
      el.textContent = "The graph editor is waiting for the kernel. If it has restarted, run this cell again.";
      const editor = await connect();
      if (signal.aborted) return;
      el.textContent = "";
      styleShadowRoot(el, editor.styles, signal);
      editor.mount(el, signal);
    },
  };
};
