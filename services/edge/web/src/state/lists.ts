import { useTask } from "../ui/hooks";
import { keep, kept } from "./kept";
import { type LiveOptions, useLive } from "./live";

export interface Page<T> {
  items: T[];
  next?: string;
}

/** A live list that grows by pages, and keeps its length through Back, reload and reconnection. See useLive. */
export function useLiveList<T extends { id?: string }>(
  key: string,
  topics: string[],
  loadPage: (token?: string) => Promise<Page<T>>,
  options?: LiveOptions,
) {
  const lengthKey = `length of ${key}`;
  const endKey = `end of ${key}`;
  const load = async (previous?: Page<T>): Promise<Page<T>> => {
    const items: T[] = [];
    const lastId = previous ? previous.items.at(-1)?.id : kept<string>(endKey);
    const wanted = kept<number>(lengthKey) ?? 1;
    let next: string | undefined;
    const readPage = async () => {
      const page = await loadPage(next);
      items.push(...page.items);
      next = page.next;
    };
    // A page from approvald may be empty and still not be the last.
    do await readPage();
    while (next && items.length < wanted);
    // New rows at the top must not push out the last ones, which somebody may be reading.
    if (next && lastId && !items.some(({ id }) => id === lastId)) {
      await readPage();
      // A reload is to bring back this page too.
      keep(endKey, items.at(-1)?.id);
    }
    return { items, next };
  };
  const { data, error, reload } = useLive(key, topics, load, options);
  const task = useTask();
  const loadMore = () => {
    keep(lengthKey, (data?.items.length ?? 0) + 1);
    task.run(reload);
  };
  return { items: data?.items, error, busy: task.busy, loadMore: data?.next ? loadMore : undefined, reload };
}
