import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useSteady } from "./steady";

/** A button in a list, whose rows come and go. It ignores a click that may have been meant for what was there before. */
export function RowButton(props: { class?: string; off?: boolean; onClick(): void; children: ComponentChildren }) {
  const element = useRef<HTMLButtonElement>(null);
  const guard = useSteady(element);
  return (
    <button
      ref={element}
      type="button"
      class={`button small row-button ${props.class ?? ""}`}
      aria-disabled={!!props.off || !guard.steady}
      onClick={({ detail }) => detail < 2 && !props.off && guard.holds() && props.onClick()}
    >
      {props.children}
    </button>
  );
}
