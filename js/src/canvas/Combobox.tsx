import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Option {
  title: string;
  /** Follows the title in code type: a signature or a type. */
  detail?: string;
  note?: string;
  tag?: string;
}

const MOST_SHOWN = 60;

/** The options that hold every word of the query, the closest first. */
export function search<T extends Option>(options: readonly T[], query: string): T[] {
  const wanted = query.trim().toLowerCase();
  const rank = ({ title, detail = "", note = "" }: T) => {
    const [name, all] = [title.toLowerCase(), `${title} ${detail} ${note}`.toLowerCase()];
    const tests = [title === query.trim(), name === wanted, name.startsWith(wanted), name.includes(wanted)];
    return [...tests, wanted.split(/\s+/).every((word) => all.includes(word))].indexOf(true);
  };
  return options
    .map((option) => ({ option, rank: rank(option) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_SHOWN)
    .map(({ option }) => option);
}

/** The keys and ARIA attributes that tie a text box to its list. `first` is the option active at the outset, or -1. */
export function useOptions<T extends Option>(options: readonly T[], first: number, pick: (option: T) => void) {
  const id = useId();
  const [wanted, setActive] = useState(first);
  const active = Math.min(wanted, options.length - 1);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // scrollIntoView would scroll the notebook too.
    const [holder, row] = [list.current, list.current?.children[active] as HTMLElement | undefined];
    if (!holder || !row) return;
    const lowest = row.offsetTop + row.offsetHeight - holder.clientHeight;
    holder.scrollTop = Math.min(row.offsetTop, Math.max(holder.scrollTop, lowest));
  }, [active]);
  return {
    active: options[active],
    reset: () => setActive(first),
    onArrow(event: KeyboardEvent) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || options.length === 0) return;
      event.preventDefault();
      setActive((Math.max(active, step < 0 ? 0 : -1) + step + options.length) % options.length);
    },
    inputProps: {
      role: "combobox",
      autocomplete: "off",
      spellcheck: false,
      "aria-autocomplete": "list",
      "aria-expanded": options.length > 0,
      "aria-controls": id,
      "aria-activedescendant": active < 0 ? undefined : `${id}-${active}`,
    } as const,
    list: options.length > 0 && (
      <div
        ref={list}
        id={id}
        class="dz-options"
        role="listbox"
        tabIndex={-1}
        onMouseDown={(event) => event.preventDefault()}
      >
        {options.map((option, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the text box keeps the focus and takes the keys.
          <div
            key={`${option.tag} ${option.title}`}
            id={`${id}-${index}`}
            class="dz-row"
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onClick={() => pick(option)}
          >
            <span class="dz-option-head">
              <span>
                {option.title}
                {option.detail && <span class="dz-option-detail">{option.detail}</span>}
              </span>
              {option.tag && <span class="dz-option-tag">{option.tag}</span>}
            </span>
            {option.note && <span class="dz-option-note">{option.note}</span>}
          </div>
        ))}
      </div>
    ),
  };
}

export interface Choice extends Option {
  pick(): unknown;
}

interface PickerProps {
  label: string;
  placeholder: string;
  /** Undefined while the kernel has yet to answer. Enter then waits for it. */
  choices(query: string): Choice[] | undefined;
  empty?: string;
  onDone(): void;
}

/** A search box over a list of things to do. */
export function Picker({ label, placeholder, choices, empty, onDone }: PickerProps) {
  const [query, setQuery] = useState("");
  const [isEntered, setEntered] = useState(false);
  const found = choices(query);
  const pick = (choice: Choice) => {
    onDone();
    void choice.pick();
  };
  const options = useOptions(found ?? [], 0, pick);
  useLayoutEffect(() => {
    if (!isEntered || !found) return;
    setEntered(false);
    if (options.active) pick(options.active);
  });
  return (
    <>
      <input
        {...options.inputProps}
        class="dz-input"
        aria-label={label}
        placeholder={placeholder}
        value={query}
        onInput={(event) => {
          setQuery(event.currentTarget.value);
          options.reset();
        }}
        onKeyDown={(event) => {
          options.onArrow(event);
          if (event.key === "Enter" && !event.isComposing) setEntered(true);
        }}
      />
      {options.list || <p class="dz-empty">{found ? empty : "Asking the kernel…"}</p>}
    </>
  );
}
