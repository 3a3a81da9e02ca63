import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { useTask } from "./hooks";
import { Icon } from "./Icon";
import { Busy, Problem } from "./parts";
import { useSteady } from "./steady";

interface SheetProps {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog: a bottom sheet on a phone. It is open for as long as it is rendered. */
export function Sheet({ title, onClose, children }: SheetProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing gives the focus back. The close event that follows is no wish of the user's, and is ignored below.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      class="sheet"
      aria-labelledby={titleId}
      onClose={() => dialog.current?.isConnected && onClose()}
      closedby="any"
    >
      <div class="sheet-header">
        <h2 id={titleId}>{title}</h2>
        <button type="button" class="button quiet square" aria-label={t("Close")} onClick={onClose}>
          <Icon name="cross" />
        </button>
      </div>
      {children}
    </dialog>
  );
}

interface FormSheetProps extends SheetProps {
  action: string;
  danger?: boolean;
  /** The sheet closes when this succeeds, unless stayOpen is set, and shows the error when it fails. */
  onSubmit(fields: Record<string, string>): Promise<unknown>;
  stayOpen?: boolean;
}

export function FormSheet({ action, danger, onSubmit, stayOpen, children, ...sheet }: FormSheetProps) {
  const task = useTask();
  const footer = useRef<HTMLDivElement>(null);
  const guard = useSteady(footer);
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (!guard.holds()) return;
    const fields = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
    task.run(async () => {
      await onSubmit(fields);
      if (!stayOpen) sheet.onClose();
    });
  };
  return (
    <Sheet {...sheet}>
      <form onSubmit={submit}>
        <div class="sheet-body">
          {children}
          <Problem>{task.error}</Problem>
        </div>
        <div class="sheet-footer" ref={footer}>
          <div class="pair">
            <button type="button" class="button" onClick={sheet.onClose}>
              {t("Cancel")}
            </button>
            <Busy busy={task.busy} off={!guard.steady} class={danger ? "danger" : "primary"}>
              {action}
            </Busy>
          </div>
        </div>
      </form>
    </Sheet>
  );
}
