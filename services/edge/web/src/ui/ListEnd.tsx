import { t } from "../i18n";
import { Busy, Problem } from "./parts";

/** What follows the rows of a useLiveList. */
export function ListEnd({ list }: { list: { error?: string; busy: boolean; loadMore?(): void } }) {
  return (
    <>
      <Problem>{list.error}</Problem>
      {list.loadMore && (
        <Busy busy={list.busy} onClick={list.loadMore}>
          {t("Show older")}
        </Busy>
      )}
    </>
  );
}
