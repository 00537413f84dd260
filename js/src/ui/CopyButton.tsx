import { useState } from "preact/hooks";
import { Button } from "./Button";

/** A page that is served over plain HTTP, or framed as in Colab, has no clipboard API. */
async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const onCopy = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    window.addEventListener("copy", onCopy, true);
    const copied = document.execCommand("copy");
    window.removeEventListener("copy", onCopy, true);
    return copied;
  }
}

export function CopyButton({ text }: { text: string }) {
  const [last, setLast] = useState<{ text: string; copied: boolean }>();
  const outcome = last?.copied ? "Copied" : "The browser refused to copy";
  return (
    <Button onClick={async () => setLast({ text, copied: await copy(text) })}>
      {last?.text === text ? outcome : "Copy"}
    </Button>
  );
}
