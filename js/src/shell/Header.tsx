import { useEditor } from "../editor";
import { Button } from "../ui";

export function Breadcrumb() {
  const state = useEditor().document.value;
  return (
    <nav class="dz-title" aria-label="Graph">
      <strong>{state?.name}</strong>
    </nav>
  );
}

export function SyncStatus() {
  return null;
}

export function ExportMenu() {
  return null;
}

export function Notices() {
  const { notice } = useEditor();
  const dismiss = () => {
    notice.value = null;
  };
  return (
    <div class="dz-notices">
      {notice.value && (
        <div class="dz-notice" role="alert">
          <span>{notice.value}</span>
          <Button label="Dismiss" kind="quiet" onClick={dismiss}>
            ✕
          </Button>
        </div>
      )}
    </div>
  );
}
