/** The part of anywidget's model that we use. */
export interface Model {
  get(name: "_bundle" | "_id" | "_page"): string;
  on(event: "msg:custom", listener: (message: object, buffers: DataView<ArrayBuffer>[]) => void): void;
  on(event: "comm_live_update", listener: () => void): void;
  send(message: object): void;
  widget_manager?: unknown;
}

export type Connection = "connected" | "reconnecting" | "lost";

/** The way to the widget in the kernel. */
export interface Wire {
  send(message: object): void;
  /** False once the kernel has gone, and for a widget that was saved in the notebook. */
  isLive(): Promise<boolean>;
  /** Tells of each change in the way to the kernel. After "lost" there is no coming back. */
  watch(listener: (state: Connection) => void, until: AbortSignal): void;
}

/** What the bundle gives the loader. */
export interface Bundle {
  connect(model: Model, wire: Wire, closed: AbortSignal): { mount(element: HTMLElement, removed: AbortSignal): void };
}
