import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { fileOpenerOf } from "../src/link/goToFile";
import type { Model } from "../src/link/model";
import { notebookOf, saverOf } from "../src/link/notebook";
import { wireTo } from "../src/link/wire";

const never = new Promise(() => {});
const fail = () => {
  throw new Error("Not implemented.");
};
const failing = new Proxy({}, { get: fail });
const withComm = (comm: object) => ({ kernel: { supportsSubshells: true, createComm: () => comm } });
const started = { subshellStarted: Promise.resolve(), open() {} };

function modelIn(manager: () => unknown) {
  const own = { get: () => "id", on() {}, send: vi.fn() };
  return Object.defineProperty(own, "widget_manager", { get: manager }) satisfies Model;
}

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("addEventListener", () => {});
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test.each<[string, () => unknown]>([
  ["no manager", () => undefined],
  ["a manager that cannot be read", fail],
  ["a manager whose every member throws", () => failing],
  ["a kernel whose every member throws", () => ({ kernel: failing })],
  [
    "a manager that never answers",
    () => ({ get_model: () => never, rendermime: { resolver: { resolvePath: () => never } } }),
  ],
  ["a manager that refuses", () => ({ get_model: async () => fail() })],
  [
    "a kernel whose info never comes, and a save that throws",
    () => ({ kernel: { info: never }, context: { save: fail } }),
  ],
  ["a comm that cannot be made", () => ({ kernel: { supportsSubshells: true, createComm: fail } })],
  ["a subshell that never starts", () => withComm({ subshellStarted: never })],
  ["a comm that cannot open", () => withComm({ ...started, open: fail })],
  ["a comm that cannot send", () => withComm({ ...started, send: fail })],
])("with %s, messages go in order by anywidget's own way", async (_, manager) => {
  const model = modelIn(manager);
  const wire = wireTo(model);
  wire.watch(fail, new AbortController().signal);
  wire.send({ number: 1 });
  wire.send({ number: 2 });
  const opened = fileOpenerOf(model)("agent.py", 1);
  await vi.runAllTimersAsync();
  expect(model.send.mock.calls).toEqual([[{ number: 1 }], [{ number: 2 }]]);
  expect([notebookOf(model), saverOf(model), await opened]).toEqual([undefined, undefined, false]);
});

test("where a subshell starts, even the first message goes by it", async () => {
  const send = vi.fn();
  const manager = withComm({ ...started, send });
  const model = modelIn(() => manager);
  wireTo(model).send({ number: 1 });
  await vi.runAllTimersAsync();
  expect(send.mock.calls).toEqual([[{ to: "id", message: { number: 1 } }]]);
  expect(model.send).not.toHaveBeenCalled();
});
