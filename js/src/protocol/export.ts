// Generated from designer/editor/protocol by `npm run types`. Do not edit.

/** Make the run on show a row, with its output as the expected one. The reply says where the row is. */
export interface AddToDataSet {
  /** A file's path, or the name of a list. */
  data_set: string;
  /** The input's column, or with commas its columns. Blank leaves that to the data set. */
  input?: string;
  expected?: string;
  replace?: boolean;
}

/** Begin to check a module against the run on show. `ExportCheck` tells how it goes. */
export interface CheckExport {
  file: string;
}

/** Keep a doubtful statement or leave it out, from now on. None leaves it to the export's own judgement. */
export interface ChooseStatement {
  id: string;
  keep: boolean | null;
}

export interface DoubtfulStatement {
  id: string;
  place: string;
  text: string;
  is_kept: boolean;
  why: string;
  /** Whether the user decided. */
  is_chosen: boolean;
  is_needed: boolean;
  /** Its first line in the file, or the line before which it would stand. 0 if the file is not Python. */
  line: number;
  line_count: number;
}

/** Stop any check, and forget its findings. */
export type EndCheck = Record<string, never>;

/** Pictures are of the graph on show. Everything else is of the outermost graph. */
export interface Export {
  format: "py" | "ipynb" | "test" | "html" | "json" | "svg" | "mermaid" | "dot";
  keep_keys?: boolean;
}

export interface ExportCheck {
  file: string | null;
  is_running: boolean;
  findings: Finding[];
  notes: string[];
}

/** A file that is not yet written. */
export interface ExportedFile {
  id: string;
  /** Where `SaveExport` puts it. */
  folder: string;
  filename: string;
  text: string;
  warnings: string[];
  left_out: string[];
  statements: DoubtfulStatement[];
  /** The environment variables that stand for the keys that were taken out. */
  keys: string[];
}

export interface Finding {
  is_good: boolean;
  text: string;
}

/** The outermost graph as it is now drawn, by MIME type. */
export type ReadStillPicture = Record<string, never>;

export interface SaveExport {
  file: string;
  filename: string;
  /** The `in_the_way` that the user has agreed to replace. */
  replace?: string | null;
}

export interface SaveOutcome {
  path: string;
  /** If nothing was written, a digest of the other file that has this name. */
  in_the_way: string | null;
}
