import "./export.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ExportedFile } from "../protocol";
import { Button, CopyButton } from "../ui";
import { CheckPanel } from "./CheckPanel";
import type { Draft } from "./draft";
import { FilePreview } from "./FilePreview";
import { Statements } from "./Statements";

interface Props {
  draft: Draft;
  file: ExportedFile;
}

/** Shows a file before it is written. */
export function ExportDialog({ draft, onClose }: { draft: Draft; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const file = draft.file.value;
  useLayoutEffect(() => {
    dialog.current?.showModal();
    return () => draft.endCheck();
  }, [draft]);
  return (
    <dialog
      ref={dialog}
      class="dz-export"
      aria-label={`Export: ${draft.title}`}
      aria-busy={draft.pending.value > 0}
      data-format={draft.format}
      tabIndex={-1}
      onClose={onClose}
      // The editor's own keys, such as Undo, would change the graph behind the dialog.
      onKeyDown={(event) => event.stopPropagation()}
    >
      <header class="dz-line">
        <strong class="dz-grow">Export: {draft.title}</strong>
        <Button label="Close" kind="quiet" onClick={() => dialog.current?.close()}>
          ✕
        </Button>
      </header>
      {file && (
        <div class="dz-export-body">
          <FilePreview format={draft.format} file={file} />
          <Remarks draft={draft} file={file} />
        </div>
      )}
      {!file && !draft.refusal.value && <p class="dz-empty">Making the file…</p>}
      {draft.refusal.value && (
        <p class="dz-export-message" role="alert">
          {draft.refusal.value}
        </p>
      )}
      {file && <Saving draft={draft} file={file} />}
    </dialog>
  );
}

function Remarks({ draft, file }: Props) {
  const { warnings, left_out, keys } = file;
  const hasKeys = keys.length > 0 || draft.keepsKeys.value;
  if (draft.format !== "py" && !hasKeys && !warnings.length && !left_out.length && !file.statements.length) return null;
  return (
    <aside class="dz-column">
      <div class="dz-export-remarks">
        {warnings.map((text) => (
          <p key={text} class="dz-export-warning" role="note">
            {text}
          </p>
        ))}
        {hasKeys && (
          <label class="dz-line">
            <input
              type="checkbox"
              checked={draft.keepsKeys.value}
              onChange={(event) => draft.keepKeys(event.currentTarget.checked)}
            />
            Write my keys into this file
          </label>
        )}
        <Statements draft={draft} statements={file.statements} />
        {left_out.length > 0 && (
          <details open={draft.format === "test"}>
            <summary>All that is left out ({left_out.length})</summary>
            {left_out.map((text) => (
              <p key={text} class="dz-muted">
                {text}
              </p>
            ))}
          </details>
        )}
      </div>
      {draft.format === "py" && <CheckPanel draft={draft} file={file} />}
    </aside>
  );
}

function Saving({ draft, file }: Props) {
  const name = useRef<HTMLInputElement>(null);
  const [saved, disabled] = [draft.saved.value, draft.pending.value > 0];
  const settle = (action: () => unknown) => () => {
    name.current?.focus();
    action();
  };
  return (
    <>
      {saved?.in_the_way ? (
        <div class="dz-export-message dz-line" role="alert">
          <span>{saved.path} exists, and has other content. Replace it, or choose another name.</span>
          <Button kind="danger" onClick={settle(() => draft.save(file, saved.in_the_way))}>
            Replace
          </Button>
          <Button onClick={settle(() => (draft.saved.value = null))}>Keep it</Button>
        </div>
      ) : (
        saved && (
          <p class="dz-export-message" role="status">
            Saved {saved.path}
          </p>
        )
      )}
      <form
        class="dz-line"
        onSubmit={(event) => {
          event.preventDefault();
          void draft.save(file);
        }}
      >
        <span class="dz-grow dz-muted" title={file.folder}>
          Save in {file.folder}
        </span>
        <input
          ref={name}
          class="dz-input dz-code"
          aria-label="File name"
          spellcheck={false}
          value={draft.filename.value}
          onInput={(event) => draft.rename(event.currentTarget.value)}
        />
        <Button type="submit" kind="primary" disabled={disabled}>
          Save
        </Button>
        <Button disabled={disabled} onClick={() => draft.download(file)}>
          Download
        </Button>
        {draft.format !== "html" && <CopyButton text={file.text} />}
      </form>
    </>
  );
}
