import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../../ui";
import { focusedElement } from "../../ui/focusedElement";
import { Refused } from "../Form";
import { useQuery } from "../query";

/** What a step gave, or a key holds, on each of two branches: the handles of the values. */
export interface Compared {
  name: string;
  left: number | null;
  right: number | null;
}

interface Props {
  compared: Compared;
  branches: [string, string];
  onClose(): void;
}

export function Diff({ compared: { name, left, right }, branches, onClose }: Props) {
  const { answer, refusal } = useQuery("ReadDifference", { left, right });
  const section = useRef<HTMLElement>(null);
  // Left on a hidden or removed element, the focus would fall to the notebook, whose keys delete cells.
  useLayoutEffect(() => {
    const opener = focusedElement();
    section.current?.querySelector("button")?.focus();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    onClose();
  };
  return (
    <section ref={section} class="dz-diff" aria-label={`How ${name} differs`} onKeyDown={onKeyDown}>
      <div class="dz-line dz-preview">
        <Button onClick={onClose}>Both branches</Button>
        <strong>{name}</strong>
        <span data-side="left">{branches[0]}</span>
        <span data-side="right">{branches[1]}</span>
      </div>
      <Refused reason={refusal} />
      <div class="dz-text">
        {answer?.lines.map(({ side, start, change, end }, at) => (
          <div key={at} data-side={side}>
            {start}
            {change && <mark>{change}</mark>}
            {end}
          </div>
        ))}
      </div>
      {answer?.note && <p class="dz-hint">{answer.note}</p>}
    </section>
  );
}
