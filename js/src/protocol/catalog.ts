// Generated from designer/editor/protocol by `npm run types`. Do not edit.

/** `parameters` is None where the signature cannot be known, and leaves out those that receive the `Context`. */
export interface CallableInfo {
  name: string;
  kind: "function" | "callable" | "class" | "graph";
  signature: string;
  doc: string;
  parameters: ParameterInfo[] | null;
  more_by_position: boolean;
  more_by_name: boolean;
  returns: string;
  fields: OutputField[];
  imported: boolean;
}

export interface Catalog {
  callables: CallableInfo[];
  states: StateInfo[];
  /** Every name in use, which a new function or class must avoid. */
  taken: string[];
}

/** A path into what a callable returns, written as in a port mapping. */
export interface OutputField {
  path: string;
  annotation: string;
}

export interface ParameterInfo {
  name: string;
  annotation: string;
  required: boolean;
  by_position: boolean;
  by_keyword: boolean;
}

export interface StateInfo {
  name: string;
  members: StateMember[];
}

export interface StateMember {
  name: string;
  role: "field" | "method" | "property";
  inherited: boolean;
  setter: string;
  annotation: string;
  fields: OutputField[];
}
