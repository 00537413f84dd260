import "./conversation.css";
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ConversationLine, RunState } from "../../protocol";
import { Button } from "../../ui";
import { Refused } from "../Form";
import { count, stepNumber } from "../format";
import { useQuery } from "../query";
import { useRun } from "../run";
import { StepPanel } from "../trace/StepPanel";
import { ToolHeading } from "./ToolCalls";

const PAGE = 60;
const FOLDED_CHARACTERS = 400;
const FOLDED_ROWS = 5;

export function ConversationPane() {
  const state = useRun().state.value;
  if (!state || state.status === "idle") {
    return <p class="dz-empty">Messages to and from models show here, with tool calls, once you Run or Step.</p>;
  }
  return (
    <div class="dz-stack">
      <div class="dz-trace">
        <Lines key={state.timeline} state={state} />
        <div class="dz-step-panel">
          <StepPanel state={state} />
        </div>
      </div>
    </div>
  );
}

/** One page of lines is in the browser. It keeps to the end of the run until the user goes elsewhere. */
function Lines({ state }: { state: RunState }) {
  const run = useRun();
  const box = useRef<HTMLDivElement>(null);
  const picked = run.picked.value;
  const place = useSignal<{ offset: number | null; reveal: number | null }>({ offset: null, reveal: picked });
  /** What to bring into view when the page that was asked for has come. */
  const sought = useRef<string | null>(picked === null ? null : `[data-step="${picked}"]`);
  const { answer: page, refusal } = useQuery("ReadConversation", { ...place.value, limit: PAGE }, state.revision);
  const isFollowing = () => place.value.offset === null && place.value.reveal === null;

  const scrollTo = (selector: string): boolean => {
    const [list, line] = [box.current, box.current?.querySelector<HTMLElement>(selector)];
    if (!list || !line) return false;
    const lowest = line.offsetTop + line.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(line.offsetTop, Math.max(list.scrollTop, lowest));
    return true;
  };
  const hold = () => {
    if (page) place.value = { offset: page.offset, reveal: null };
  };

  useLayoutEffect(() => {
    const selector = `[data-step="${picked}"]`;
    if (picked !== null && scrollTo(selector)) return hold();
    sought.current = picked === null ? null : selector;
    place.value = { offset: null, reveal: picked };
  }, [picked]);

  useLayoutEffect(() => {
    if (sought.current && scrollTo(sought.current)) sought.current = null;
    else if (isFollowing() && box.current) box.current.scrollTop = box.current.scrollHeight;
  }, [page]);

  if (!page) return <Refused reason={refusal} />;
  const later = page.total - page.offset - page.lines.length;
  const turn = (offset: number, line: number) => () => {
    sought.current = `[data-line="${line}"]`;
    place.value = { offset: Math.max(0, offset), reveal: null };
  };
  const onScroll = ({ currentTarget: list }: { currentTarget: HTMLElement }) => {
    if (sought.current?.startsWith("[data-line")) return;
    const atEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 8 && !later && picked === null;
    if (atEnd && !isFollowing()) place.value = { offset: null, reveal: null };
    else if (!atEnd && isFollowing()) hold();
  };
  const shown = run.shownStep(state);
  return (
    <div ref={box} class="dz-scroll dz-conversation" onScroll={onScroll}>
      <Refused reason={refusal} />
      {page.total === 0 && <p class="dz-empty">No step has called a model or a tool.</p>}
      {page.offset > 0 && (
        <Button kind="quiet" onClick={turn(page.offset - PAGE + 1, page.offset - 1)}>
          {count(page.offset, "earlier message")}
        </Button>
      )}
      <ol aria-label="Messages">
        {page.lines.map((line, at) => (
          <Line key={page.offset + at} number={page.offset + at} line={line} isShown={line.step === shown} />
        ))}
      </ol>
      {later > 0 && (
        <Button kind="quiet" onClick={turn(page.offset + PAGE - 1, page.offset + PAGE)}>
          {count(later, "later message")}
        </Button>
      )}
    </div>
  );
}

function Line({ number, line, isShown }: { number: number; line: ConversationLine; isShown: boolean }) {
  const run = useRun();
  const isOpen = useSignal(false);
  const start = line.text.slice(0, FOLDED_CHARACTERS).split("\n", FOLDED_ROWS).join("\n");
  const isLong = start.length < line.text.trimEnd().length;
  const pick = () => run.pick(line.step);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the step's button takes the keys
    <li
      data-line={number}
      data-step={line.step}
      data-role={line.role}
      data-failed={line.role === "error" || line.tool?.outcome === "error" || undefined}
      aria-current={isShown}
      onClick={pick}
    >
      <div class="dz-line dz-said-by">
        {line.tool ? (
          <ToolHeading outline={line.tool} />
        ) : (
          <strong class="dz-grow">{`${line.role} ${line.tool_name}`.trim()}</strong>
        )}
        <button type="button" class="dz-link" aria-label={`Show step ${stepNumber(line.step)}: ${line.node}`}>
          #{stepNumber(line.step)} {line.node}
        </button>
      </div>
      {line.text && (
        <div class="dz-said">
          {isLong && !isOpen.value ? `${start}… ` : `${line.text} `}
          {isLong && (
            <button type="button" class="dz-link" onClick={() => (isOpen.value = !isOpen.value)}>
              {isOpen.value ? "less" : "more"}
            </button>
          )}
        </div>
      )}
      {line.requests.map((request, at) => (
        <div key={at} class="dz-said dz-code dz-muted">
          → {request}
        </div>
      ))}
    </li>
  );
}
