// Generated from designer/editor/protocol by `npm run types`. Do not edit.
import type { NamedValue, Value } from "./index";

export interface ConversationLine {
  step: number;
  node: string;
  role: string;
  text: string;
  /** The tool calls that a reply asks for. */
  requests: string[];
  tool_name: string;
  tool: ToolOutline | null;
}

export interface ConversationPage {
  lines: ConversationLine[];
  offset: number;
  total: number;
}

export interface EditToolCall {
  /** None stands for the result. */
  argument: string | null;
  expression: string;
  accessors?: string[];
}

export interface PausedToolCall {
  name: string;
  arguments: NamedValue[];
  /** None before the call. After an error, its description. */
  result: Value | null;
  has_failed: boolean;
}

/** Lines from `offset`; or around the step `reveal`; or, with neither, the last ones. */
export interface ReadConversation {
  offset: number | null;
  limit: number;
  reveal?: number | null;
}

/** The call that a tool's breakpoint has stopped the run at. */
export type ReadPausedToolCall = Record<string, never>;

export interface ToolCallView {
  outline: ToolOutline;
  arguments: NamedValue[];
  result: Value;
  traceback: string | null;
}

export interface ToolOutline {
  /** The name and the arguments, on one line. */
  call: string;
  seconds: number;
  /** An error is one that went back to the model. */
  outcome: "result" | "error" | "declined";
  is_edited: boolean;
}
