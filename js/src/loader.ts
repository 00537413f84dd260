// All that a notebook saves of the editor. The rest is asked of the kernel, once a page.
import type { Bundle, Model, Wire } from "./link/model";
import { wireTo } from "./link/wire";

const RETRY_MS = 5000;
const TOGETHER_MS = 300;

const page = globalThis as { designerBundles?: Map<string, Slot> };

interface Slot {
  promise: Promise<Bundle>;
  resolve(bundle: Promise<Bundle>): void;
  arrived: boolean;
  asked: number;
}

function slotFor(id: string) {
  page.designerBundles ??= new Map();
  let slot = page.designerBundles.get(id);
  if (!slot) {
    let resolve: Slot["resolve"] = () => {};
    const promise = new Promise<Bundle>((given) => {
      resolve = given;
    });
    slot = { promise, resolve, arrived: false, asked: Number.NEGATIVE_INFINITY };
    page.designerBundles.set(id, slot);
  }
  return slot;
}

async function install([script, styles]: DataView<ArrayBuffer>[]): Promise<Bundle> {
  document.head.appendChild(document.createElement("style")).textContent = new TextDecoder().decode(styles);
  const url = URL.createObjectURL(new Blob(script ? [script] : [], { type: "text/javascript" }));
  return import(url).finally(() => URL.revokeObjectURL(url));
}

export default () => {
  let connect: () => ReturnType<Bundle["connect"]> | Promise<ReturnType<Bundle["connect"]>>;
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
        editor ??= slot.promise.then((bundle) => bundle.connect(model, wire, signal));
        return editor;
      };
    },
    async render({ el, signal }: { el: HTMLElement; signal: AbortSignal }) {
      el.textContent = "The graph editor is waiting for the kernel. If it has restarted, run this cell again.";
      const editor = await connect();
      if (signal.aborted) return;
      el.textContent = "";
      editor.mount(el, signal);
    },
  };
};
