// A widget's own comm waits behind a running cell. Where the kernel has subshells, we send on a comm that does not.
import type { Connection, Model, Wire } from "./model";
import type { Signal } from "./notebook";
import { optional, optionalAnswer } from "./optional";

interface Comm {
  commsOverSubshells?: string;
  readonly subshellStarted?: Promise<void>;
  readonly isDisposed: boolean;
  open(): unknown;
  send(data: object): unknown;
  close(): unknown;
}

interface Kernel {
  readonly status?: string;
  readonly connectionStatus?: string;
  readonly isDisposed?: boolean;
  readonly statusChanged?: Signal;
  readonly connectionStatusChanged?: Signal;
  readonly disposed?: Signal;
  readonly supportsSubshells?: boolean;
  createComm(target: string): Comm;
}

interface Manager {
  kernel?: Kernel | null;
  get_model?(id: string): Promise<{ comm_live?: boolean }>;
}

const TARGET = "designer";
const MODEL_PATIENCE_MS = 1000;
const SUBSHELL_PATIENCE_MS = 5000;

const page = globalThis as { designerComms?: WeakMap<Kernel, { comm: Comm; opened: Promise<boolean> }> };

async function open(comm: Comm): Promise<boolean> {
  comm.commsOverSubshells = "perComm";
  const started = await optionalAnswer(() => comm.subshellStarted?.then(() => true), SUBSHELL_PATIENCE_MS);
  if (!started || comm.isDisposed) return false;
  comm.open();
  addEventListener("pagehide", () => comm.isDisposed || comm.close());
  return true;
}

/** One for each kernel on the page. A restart disposes of it. */
async function sideComm(kernel: Kernel | null | undefined): Promise<Comm | undefined> {
  // This is known once `kernel.info` has resolved. In VS Code that never happens, so it is not waited for.
  if (!kernel?.supportsSubshells) return undefined;
  page.designerComms ??= new WeakMap();
  let side = page.designerComms.get(kernel);
  if (!side || side.comm.isDisposed) {
    const comm = kernel.createComm(TARGET);
    side = { comm, opened: open(comm) };
    page.designerComms.set(kernel, side);
  }
  return (await side.opened) && !side.comm.isDisposed ? side.comm : undefined;
}

/** Jupyter disposes of a restarting kernel's comms a moment before it tells the widgets. */
function report(error: unknown): void {
  if (!(error instanceof Error && error.message === "Cannot send")) console.error(error);
}

function connectionOf({ isDisposed, status = "", connectionStatus = "connected" }: Kernel): Connection {
  if (isDisposed || /restarting|terminating|dead/.test(status)) return "lost";
  return connectionStatus === "connected" ? "connected" : "reconnecting";
}

export function wireTo(model: Model): Wire {
  const manager = optional(() => model.widget_manager as Manager | undefined);
  const kernelNow = () => optional(() => manager?.kernel);
  const id = model.get("_id");
  const own = optionalAnswer(() => manager?.get_model?.(id), MODEL_PATIENCE_MS);
  const isLive = async () => (await own)?.comm_live !== false;
  const side = () => sideComm(kernelNow()).catch(() => undefined);
  // The side comm takes a round trip to open, which can pass while the bundle loads.
  let sent: Promise<unknown> = isLive().then((live) => (live ? side() : undefined));
  const deliver = async (message: object) => {
    if (!(await isLive())) return;
    const comm = await side();
    const wentAside = optional(() => {
      comm?.send({ to: id, message });
      return comm;
    });
    if (!wentAside) model.send(message);
  };
  return {
    isLive,
    watch(listener, until) {
      const kernel = kernelNow();
      if (!kernel) return;
      const tell = () => listener(optional(() => connectionOf(kernel)) ?? "connected");
      for (const name of ["statusChanged", "connectionStatusChanged", "disposed"] as const) {
        optional(() => kernel[name]?.connect(tell));
        until.addEventListener("abort", () => optional(() => kernel[name]?.disconnect(tell)));
      }
    },
    send(message) {
      sent = sent.then(() => deliver(message)).catch(report);
    },
  };
}
