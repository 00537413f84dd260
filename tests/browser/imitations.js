// A page that hosts a widget with no Jupyter in it. `exchange` is the way to a real kernel: see other_hosts.py.
const never = new Promise(() => {});

function notImplemented() {
  throw new Error("Method not implemented.");
}

function signal() {
  const slots = new Set();
  return { connect: (slot) => slots.add(slot), disconnect: (slot) => slots.delete(slot), slots };
}

// As ProxyKernel and DocumentContext are in microsoft/vscode-jupyter.
const kernel = {
  info: never,
  status: "unknown",
  connectionStatus: "connected",
  isDisposed: false,
  statusChanged: signal(),
  connectionStatusChanged: signal(),
  disposed: signal(),
  createComm: notImplemented,
};
const EXTRAS = {
  bare: {},
  vscode: {
    widget_manager: {
      kernel,
      context: { model: {}, save: notImplemented, createCheckpoint: notImplemented },
      rendermime: { resolver: null, linkHandler: null },
      get_model: async () => ({ comm_live: true }),
    },
  },
};

const widgets = new Map();
const outbox = [];

async function open(id, state, extras) {
  const listeners = [];
  const closing = new AbortController();
  const model = {
    get: (name) => state[name],
    on: (event, listener) => event === "msg:custom" && listeners.push(listener),
    send: (content) => outbox.push([id, content]),
    ...extras,
  };
  const module = await import(URL.createObjectURL(new Blob([state._esm], { type: "text/javascript" })));
  const definition = module.default();
  await definition.initialize({ model, signal: closing.signal });
  widgets.set(id, { model, definition, listeners, closing });
}

function show(id) {
  const { model, definition, closing } = widgets.get(id);
  const el = document.body.appendChild(document.createElement("div"));
  closing.signal.addEventListener("abort", () => el.remove());
  definition.render({ model, el, signal: closing.signal });
}

async function take({ type, content, buffers }, extras) {
  const { comm_id: id, data } = content;
  const shown = data?.["application/vnd.jupyter.widget-view+json"];
  if (type === "comm_open" && data.state._esm) await open(id, data.state, extras);
  else if (type === "comm_close") widgets.get(id)?.closing.abort();
  else if (shown) show(shown.model_id);
  else if (data?.method === "custom") {
    const views = buffers.map((text) => new DataView(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer));
    for (const listener of widgets.get(id)?.listeners ?? []) listener(data.content, views);
  }
}

window.loseKernel = () => {
  kernel.isDisposed = true;
  for (const slot of kernel.disposed.slots) slot();
  kernel.isDisposed = false;
};

window.startHost = async (kind) => {
  for (;;) {
    for (const message of JSON.parse(await exchange(JSON.stringify(outbox.splice(0))))) await take(message, EXTRAS[kind]);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
};
