/** The part of anywidget's model that we use. */
export interface Model {
  get(name: "_bundle"): string;
  on(event: "msg:custom", listener: (message: object, buffers: DataView<ArrayBuffer>[]) => void): void;
  send(message: object): void;
  widget_manager: unknown;
}

/** What the bundle gives the loader. */
export interface Bundle {
  connect(model: Model, closed: AbortSignal): { mount(element: HTMLElement, removed: AbortSignal): void };
}
