// Generated from designer/editor/protocol by `npm run types`. Do not edit.
import type { AddBreakpoint, AddToDataSet, Answer, AnswerPrompt, ApplyEdits, BindingRef, BranchComparison, BreakAtLine, BreakpointList, CallableInfo, CannotWriteCells, CanvasView, Catalog, CatchUp, CellsEdited, ChatView, CheckExport, Checkout, ChooseStatement, CloseRow, Compare, Complete, Completion, Contents, Control, ConversationPage, CopyNodes, DescribeChat, DescribeNodes, Difference, DismissOvertaken, DocumentState, EdgeRef, EditInput, EditOutput, EditState, EditToolCall, Editable, ElementsIn, EnableBreakpoint, EndCheck, Evaluate, EvaluateInFrame, Export, ExportCheck, ExportedFile, ForgetRuns, GetCatalog, GetStarters, InsideNode, Interpret, KeyRef, LineBreakpoints, LinkUsersOfKey, ListRuns, Listings, Moment, NamedValue, NodeRef, OfferSpace, OpenRow, OpenRun, PausedToolCall, ReadConversation, ReadDifference, ReadEditable, ReadLocals, ReadMoment, ReadPausedToolCall, ReadSource, ReadStep, ReadStillPicture, ReadTable, ReadTrace, ReadValue, Reading, RefreshRun, RemoveBreakpoints, Report, Retype, Retyped, Rewind, RunInputs, RunState, RunTo, SaveExport, SaveOutcome, SavePositions, SawCell, ScopeRef, SendToNotebook, SetInputs, SetLineCondition, SetMaxCost, SettleLeftOver, ShowPath, ShowRun, SpansOf, StarterView, StepDetail, StoredRun, Sync, TablePage, TableState, Tidy, TracePage, Undo, Value } from "./index";

export interface Events {
  CellsEdited: CellsEdited;
}

export interface Requests {
  Sync: [Sync, null];
  Tidy: [Tidy, null];
  OfferSpace: [OfferSpace, null];
  LinkUsersOfKey: [LinkUsersOfKey, null];
  GetCatalog: [GetCatalog, Catalog];
  GetStarters: [GetStarters, StarterView[]];
  DescribeNodes: [DescribeNodes, (CallableInfo | null)[]];
  CopyNodes: [CopyNodes, string];
  DescribeChat: [DescribeChat, ChatView | null];
  ReadPausedToolCall: [ReadPausedToolCall, PausedToolCall | null];
  EditToolCall: [EditToolCall, null];
  ReadConversation: [ReadConversation, ConversationPage];
  ApplyEdits: [ApplyEdits, null];
  CannotWriteCells: [CannotWriteCells, null];
  SettleLeftOver: [SettleLeftOver, number | null];
  Undo: [Undo, string | null];
  ShowPath: [ShowPath, null];
  SavePositions: [SavePositions, null];
  SawCell: [SawCell, null];
  CatchUp: [CatchUp, null];
  DismissOvertaken: [DismissOvertaken, null];
  Retype: [Retype, Retyped];
  ElementsIn: [ElementsIn, (NodeRef | KeyRef | EdgeRef | BindingRef | ScopeRef)[]];
  SpansOf: [SpansOf, [number, number][]];
  Complete: [Complete, Completion[]];
  Export: [Export, ExportedFile];
  ChooseStatement: [ChooseStatement, null];
  SaveExport: [SaveExport, SaveOutcome];
  CheckExport: [CheckExport, null];
  EndCheck: [EndCheck, null];
  ReadStillPicture: [ReadStillPicture, Record<string, string>];
  AddToDataSet: [AddToDataSet, string];
  ReadTrace: [ReadTrace, TracePage];
  ReadStep: [ReadStep, StepDetail];
  ReadMoment: [ReadMoment, Moment];
  Evaluate: [Evaluate, Value];
  EditState: [EditState, null];
  EditInput: [EditInput, null];
  EditOutput: [EditOutput, null];
  Rewind: [Rewind, null];
  Checkout: [Checkout, null];
  Compare: [Compare, BranchComparison];
  ReadSource: [ReadSource, Listings];
  ReadLocals: [ReadLocals, NamedValue[]];
  EvaluateInFrame: [EvaluateInFrame, Value];
  AnswerPrompt: [AnswerPrompt, null];
  BreakAtLine: [BreakAtLine, null];
  SetLineCondition: [SetLineCondition, null];
  Control: [Control, null];
  ShowRun: [ShowRun, null];
  ForgetRuns: [ForgetRuns, null];
  RunTo: [RunTo, null];
  Answer: [Answer, null];
  SetInputs: [SetInputs, null];
  Interpret: [Interpret, Reading];
  AddBreakpoint: [AddBreakpoint, null];
  EnableBreakpoint: [EnableBreakpoint, null];
  RemoveBreakpoints: [RemoveBreakpoints, null];
  ListRuns: [ListRuns, StoredRun[]];
  OpenRun: [OpenRun, null];
  RefreshRun: [RefreshRun, null];
  SetMaxCost: [SetMaxCost, null];
  ReadTable: [ReadTable, TablePage];
  OpenRow: [OpenRow, number];
  CloseRow: [CloseRow, null];
  ReadValue: [ReadValue, Contents];
  ReadEditable: [ReadEditable, Editable];
  ReadDifference: [ReadDifference, Difference];
  SendToNotebook: [SendToNotebook, null];
}

export interface Topics {
  CanvasView: CanvasView;
  DocumentState: DocumentState;
  ExportCheck: ExportCheck;
  InsideNode: InsideNode;
  LineBreakpoints: LineBreakpoints;
  Report: Report;
  RunState: RunState;
  RunInputs: RunInputs;
  BreakpointList: BreakpointList;
  TableState: TableState;
}
