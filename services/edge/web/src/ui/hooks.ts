import { useEffect, useRef, useState } from "preact/hooks";
import { connection, explain } from "../gateway/api";
import { replays } from "../state/approvals";

/** Runs something that the user asked for, and keeps its error for display, but not past an outage that caused it. */
export function useTask() {
  const [state, setState] = useState<{ busy: boolean; error?: string; outage?: boolean }>({ busy: false });
  const run = (task: () => Promise<unknown>) => {
    setState({ busy: true });
    task().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: explain(error), outage: !connection.peek() }),
    );
  };
  const recovered = state.outage && !!connection.value;
  useEffect(() => {
    if (recovered) setState({ busy: false });
  }, [recovered]);
  return { busy: state.busy, error: state.error, run };
}

/** Loads data for a key, and again after each reconnection. The data of another key is never returned. */
export function useQuery<T>(load: () => Promise<T>, key = "") {
  const [state, setState] = useState<{ key: string; data?: T; error?: string }>({ key });
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    let current = true;
    load().then(
      (data) => current && setState({ key, data }),
      (error) => current && setState((old) => ({ ...(old.key === key && old), key, error: explain(error) })),
    );
    return () => {
      current = false;
    };
  }, [key, reloads, replays.value]);
  const { data, error } = state.key === key ? state : { data: undefined, error: undefined };
  return { data, error, reload: () => setReloads((count) => count + 1) };
}

/** Calls back for a plain key press that is not typing and not inside a dialog. */
export function useKeys(enabled: boolean, onKey: (event: KeyboardEvent) => boolean): void {
  const latest = useRef(onKey);
  latest.current = onKey;
  useEffect(() => {
    if (!enabled) return;
    const listener = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      if ((event.target as Element).closest("input:not([type=radio]), textarea, select, dialog")) return;
      if (latest.current(event)) event.preventDefault();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, [enabled]);
}
