// What the list of jobs and a job's own view share.

import type { JobJson, JobRunJson } from "../gen/approvald/v1/job_pb";
import { language, t, tx } from "../i18n";
import type { Page } from "../state/lists";
import { Badge, RelativeTime } from "../ui/parts";

/** Makes a page from a list that goes by offset, which serves as its token. */
export function pageAt<T>(token: string | undefined, items: T[] = [], total = 0): Page<T> {
  const end = Number(token ?? 0) + items.length;
  return { items, next: items.length && end < total ? String(end) : undefined };
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

/** Writes a duration of the API in the largest unit that divides it. */
function spell(duration = ""): string {
  const seconds = Number.parseFloat(duration);
  const [unit, size] = UNITS.find(([, size]) => seconds % size === 0) ?? ["second", 1];
  return new Intl.NumberFormat(language, { style: "unit", unit, unitDisplay: "long" }).format(seconds / size);
}

export function scheduleOf({ definition }: JobJson) {
  const { every, cron } = definition?.schedule ?? {};
  if (cron) {
    return (
      <>
        <code>{cron.expression}</code> {cron.timeZone}
      </>
    );
  }
  return every ? t("Every {interval}", { interval: spell(every.interval) }) : t("Runs once");
}

export function NextRun({ job: { definition, state } }: { job: JobJson }) {
  if (state?.autoDisableTime) return <Badge tone="bad">{t("Disabled after ten errors")}</Badge>;
  if (!definition?.enabled) return <Badge tone="warn">{t("Paused")}</Badge>;
  if (!state?.nextRunTime) return <>{t("No further run")}</>;
  return <>{tx("Next run {time}", { time: <RelativeTime of={state.nextRunTime} /> })}</>;
}

export function RunBadge({ run }: { run?: JobRunJson }) {
  switch (run?.status) {
    case "JOB_RUN_STATUS_ACTIVE":
      return <Badge tone="accent">{t("Under way")}</Badge>;
    case "JOB_RUN_STATUS_OK":
      return <Badge tone="good">{t("Succeeded")}</Badge>;
    case "JOB_RUN_STATUS_ERROR":
      return <Badge tone="bad">{t("Run failed")}</Badge>;
    case "JOB_RUN_STATUS_SKIPPED":
      return <Badge>{t("Skipped")}</Badge>;
    default:
      return null;
  }
}
