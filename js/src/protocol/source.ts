// Generated from designer/editor/protocol by `npm run types`. Do not edit.

/** Lead one of a Chat's `choices` to a node, by a decision edge. A choice that leads elsewhere is moved. */
export interface AddBranch {
  op: "add_branch";
  source: string;
  choice: string | boolean | number;
  target?: string | null;
  mapping?: string | null;
}

/** Add a field to the state class `cls`. Without a `default`, the field is required. */
export interface AddField {
  op: "add_field";
  cls: string;
  name: string;
  type?: string | null;
  default?: string | null;
  append?: boolean;
}

/** Write a function above the graph, for the user to fill in. */
export interface AddFunction {
  op: "add_function";
  name: string;
  parameters?: string[];
  is_async?: boolean;
}

/** Let an agent hand the conversation to the one in the variable `agent`. */
export interface AddHandoff extends ChatEdit {
  op: "add_handoff";
  agent: string;
}

/** Add a node that runs a new ``Chat(...)`` or ``Agent(...)``. The values of `options` are Python expressions. */
export interface AddModelNode {
  op: "add_model_node";
  name: string;
  kind?: "chat" | "agent";
  options?: Record<string, string> | null;
}

/** Add a node. The fields are the arguments of `V`, with `func` as Python text and `label` for `func_name`. */
export interface AddNode {
  op: "add_node";
  name: string;
  func?: string | null;
  label?: string | null;
  is_break?: boolean;
  for_each?: (number | string)[];
  filter?: boolean;
  flat?: boolean;
  concurrency?: number | null;
  retries?: number | null;
  backoff?: number | null;
  timeout?: number | null;
  retry_on?: string | null;
  fallback?: string | null;
}

/** Put the edges that join these nodes to each other in a ``with Scope(kind)`` block. */
export interface AddScope {
  op: "add_scope";
  nodes: string[];
  kind: "flow" | "decision";
}

/** Write an empty pydantic class above the graph. `UpdateGraph(state=...)` puts it to use. */
export interface AddStateClass {
  op: "add_state_class";
  name: string;
  any_key?: boolean;
}

/** Give a Chat or an Agent the tool `func`. With `is_new`, also write an empty function of that name above it. */
export interface AddTool extends ChatEdit {
  op: "add_tool";
  func: string;
  is_new?: boolean;
}

/** An edit to the ``Chat(...)`` or ``Agent(...)`` in a node's ``V``, or to the one assigned to `variable`. */
export interface ChatEdit {
  op: string;
  node?: string;
  variable?: string;
}

/** Add an edge, or a read or write if one end is ``State/key``. */
export interface Connect {
  op: "connect";
  source: string;
  target: string;
  mapping?: string | null;
  cond?: string | null;
  kind?: "flow" | "decision" | null;
  on_error?: string | null;
}

/** Remove an edge, read or write. `index` picks one of several reads or writes that have the same ends. */
export interface Disconnect {
  op: "disconnect";
  source: string;
  target: string;
  index?: number | null;
}

/** Append a graph that has only Start and End. Later edits go to it. */
export interface NewGraph {
  op: "new_graph";
  variable?: string;
  name?: string | null;
  kind?: "flow" | "decision";
}

/** Add what `Source.copy` gave, or any ``V`` and ``E`` lines. A name that is taken gets a number. */
export interface Paste {
  op: "paste";
  text: string;
}

/** Remove a field from the state class `cls`. */
export interface RemoveField {
  op: "remove_field";
  cls: string;
  name: string;
}

/** Stop an agent from handing the conversation to the one in the variable `agent`. */
export interface RemoveHandoff extends ChatEdit {
  op: "remove_handoff";
  agent: string;
}

/** Remove a node with its edges, reads and writes. */
export interface RemoveNode {
  op: "remove_node";
  name: string;
}

/** Remove the ``with Scope`` at `index`. Its statements stay, and take the kind of what surrounds them. */
export interface RemoveScope {
  op: "remove_scope";
  index: number;
}

/** Remove a tool with its approval. */
export interface RemoveTool extends ChatEdit {
  op: "remove_tool";
  name: string;
}

/** Rename a node, in its `V` and in all its edges. */
export interface RenameNode {
  op: "rename_node";
  name: string;
  to: string;
}

/** Point every read and write of one key at another. */
export interface RenameStateKey {
  op: "rename_state_key";
  key: string;
  to: string;
}

/** Set one argument of a Chat or an Agent. An empty `value` removes it. */
export interface SetChatOption extends ChatEdit {
  op: "set_chat_option";
  name: string;
  value: string | string[];
  is_text?: boolean;
}

/** Change or remove one message. An `index` past the last adds one. An agent has only its system prompt, at 0. */
export interface SetPrompt extends ChatEdit {
  op: "set_prompt";
  index: number;
  role?: string | null;
  content?: string | null;
  remove?: boolean;
}

/** Write ``validate=False``, or take it out. */
export interface SetValidate {
  op: "set_validate";
  enabled: boolean;
}

/** Change an edge, read or write. `index` picks one of several reads or writes that have the same ends. */
export interface UpdateEdge {
  op: "update_edge";
  source: string;
  target: string;
  index?: number | null;
  new_source?: string | null;
  new_target?: string | null;
  mapping?: string | null;
  cond?: string | null;
  kind?: "flow" | "decision" | null;
  on_error?: string | null;
}

/** Change a field of the state class `cls`. */
export interface UpdateField {
  op: "update_field";
  cls: string;
  name: string;
  to?: string | null;
  type?: string | null;
  default?: string | null;
  append?: boolean | null;
}

/** Change the arguments of `Define`. `kind` is its `type`, and `state` is a Python expression. */
export interface UpdateGraph {
  op: "update_graph";
  name?: string | null;
  kind?: "flow" | "decision" | null;
  state?: string | null;
  first_match?: boolean | null;
}

/** Change the node `name`. The fields are as in `AddNode`. None leaves one as it is, and an empty value removes it. */
export interface UpdateNode {
  op: "update_node";
  name: string;
  func?: string | null;
  label?: string | null;
  is_break?: boolean | null;
  for_each?: (number | string)[] | null;
  filter?: boolean | null;
  flat?: boolean | null;
  concurrency?: number | "" | null;
  retries?: number | "" | null;
  backoff?: number | "" | null;
  timeout?: number | "" | null;
  retry_on?: string | null;
  fallback?: string | null;
}

/** Change the kind of a ``with Scope`` block. `index` is its position in `Source.scopes`. */
export interface UpdateScope {
  op: "update_scope";
  index: number;
  kind: "flow" | "decision";
}

/** Rename a tool `to` another name, or set whether a person must `approve` its calls. */
export interface UpdateTool extends ChatEdit {
  op: "update_tool";
  name: string;
  to?: string | null;
  approve?: boolean | null;
}

/** Fill an empty graph with one of the starting graphs, and write what it needs above it. */
export interface UseStarter {
  op: "use_starter";
  name: string;
}
