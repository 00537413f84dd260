import type { ComponentProps } from "preact";

type Props = Pick<ComponentProps<"input">, "name" | "placeholder" | "required" | "defaultValue"> & { label: string };

/** A form's box for a name or an expression, which the browser must neither correct nor complete. */
export function CodeInput({ label, ...rest }: Props) {
  return <input class="dz-input dz-code" aria-label={label} autocomplete="off" spellcheck={false} {...rest} />;
}
