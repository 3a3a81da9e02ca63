import { useRef, useState } from "preact/hooks";
import { Card } from "../approval/Card";
import { literal, marked } from "../approval/Code";
import { t, tx } from "../i18n";
import { type Entry, isOpen, live } from "../state/approvals";
import { useKept } from "../state/kept";
import { arrange, type Section } from "../state/runs";
import { RowButton } from "../ui/RowButton";
import { EndRunSheet } from "./EndRunSheet";

const SECTIONS_AT_A_TIME = 10;
const CARDS_AT_A_TIME = 20;

function endsBelowTheScreen({ id }: Section): boolean {
  const element = document.querySelector(`[data-section="${CSS.escape(id)}"]`);
  return !element || element.getBoundingClientRect().bottom > innerHeight;
}

/** The inbox's cards, under a heading for each agent and session. */
export function InboxRuns({ entries }: { entries: Entry[] }) {
  const layout = useRef<Section[]>([]);
  const [, setRegroupings] = useState(0);
  const [limit, setLimit] = useKept("inbox sections", SECTIONS_AT_A_TIME);
  const [ending, setEnding] = useState<{ section: Section; entries: Entry[] }>();
  const sections = arrange(layout.current, entries, endsBelowTheScreen);
  layout.current = sections;

  const waiting = new Map<string, Entry[]>();
  for (const section of sections) {
    waiting.set(section.run, (waiting.get(section.run) ?? []).concat(section.entries.filter(isOpen)));
  }
  const hidden = sections.slice(limit).reduce((sum, section) => sum + section.entries.length, 0);
  const regroup = () => {
    layout.current = [];
    setRegroupings((count) => count + 1);
    scrollTo(0, 0);
  };
  return (
    <>
      {sections.slice(0, limit).map((section) => {
        const all = waiting.get(section.run) ?? [];
        const end = () => setEnding({ section, entries: all });
        return <Run key={section.id} section={section} count={all.length} onEnd={end} />;
      })}
      {hidden > 0 && (
        <button type="button" class="button show-more" onClick={() => setLimit(limit + SECTIONS_AT_A_TIME)}>
          {t("Show other sessions ({n} left)", { n: hidden })}
        </button>
      )}
      {sections.length > waiting.size && (
        <button type="button" class="button quiet" onClick={regroup}>
          {t("Group by session again")}
        </button>
      )}
      {ending && <EndRunSheet {...ending} onClose={() => setEnding(undefined)} />}
    </>
  );
}

function Run({ section, count, onEnd }: { section: Section; count: number; onEnd(): void }) {
  const { id, heading, entries, length } = section;
  const [limit, setLimit] = useKept(`inbox length of ${id}`, length);
  const more = entries.length - limit;
  return (
    <section class="run" data-section={id}>
      <header class={count > 1 ? "run-header" : "run-header single"}>
        <div class="row-text">
          <h2>
            <bdi>{marked(heading.requester)}</bdi> <span class="muted whole">{literal(heading.session)}</span>
          </h2>
          {heading.origin && (
            <span class="row-detail clamp">{tx("Says it is {origin}", { origin: marked(heading.origin) })}</span>
          )}
        </div>
        <RowButton off={!live.value} onClick={onEnd}>
          {t("End all {n}…", { n: count })}
        </RowButton>
      </header>
      {entries.slice(0, limit).map((entry) => (
        <Card key={entry.id} entry={entry} />
      ))}
      {more > 0 && (
        <button type="button" class="button show-more" onClick={() => setLimit(limit + CARDS_AT_A_TIME)}>
          {t("Show more ({n} left)", { n: more })}
        </button>
      )}
    </section>
  );
}
