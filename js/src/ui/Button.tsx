import type { ComponentProps } from "preact";

type Props = Omit<ComponentProps<"button">, "class" | "label"> & {
  kind?: "plain" | "primary" | "quiet" | "danger";
  /** The accessible name and tooltip, where the content is a symbol or says too little. */
  label?: string;
};

export function Button({ kind = "plain", label, ...rest }: Props) {
  return <button type="button" class={`dz-button dz-button-${kind}`} aria-label={label} title={label} {...rest} />;
}
