import type { ComponentChildren } from "preact";
import { Button } from "../ui";

interface Props {
  text: string;
  urgent?: boolean;
  onDismiss?(): unknown;
  /** Buttons. */
  children?: ComponentChildren;
}

export function Notice({ text, urgent, onDismiss, children }: Props) {
  return (
    <div class="dz-notice" role={urgent ? "alert" : "note"}>
      <span>{text}</span>
      {children}
      {onDismiss && (
        <Button label="Dismiss" kind="quiet" onClick={onDismiss}>
          ✕
        </Button>
      )}
    </div>
  );
}
