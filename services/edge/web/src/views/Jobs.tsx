import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { JobJson } from "../gen/approvald/v1/job_pb";
import { t, tx } from "../i18n";
import { route } from "../router";
import { useLiveList } from "../state/lists";
import { Icon } from "../ui/Icon";
import { Busy, Empty, Link, Loading, Mark, PageHeader, Problem, RelativeTime } from "../ui/parts";
import { JobDetail } from "./JobDetail";
import { NextRun, pageAt, RunBadge, scheduleOf } from "./jobParts";

const ADD_COMMAND = "approvalctl jobs add";

export function Jobs() {
  const { id } = route.value.query;
  return id ? <JobDetail key={id} id={id} /> : <JobList />;
}

function JobList() {
  // By name, since rows in the order of their next run would move with every run.
  const list = useLiveList("jobs", ["job"], async (token) => {
    const reply = await call("JobService/ListJobs", { offset: Number(token ?? 0), order: "JOB_ORDER_NAME" });
    return pageAt(token, reply.jobs, reply.total);
  });
  return (
    <>
      <PageHeader title={t("Jobs")} lead={t("Scheduled commands, which ask before they run, and text for agents.")} />
      {!list.items && !list.error && <Loading />}
      {list.items?.length === 0 && (
        <Empty icon="calendar" title={t("No jobs")}>
          <p>{tx("Add one with {command}.", { command: <code>{ADD_COMMAND}</code> })}</p>
        </Empty>
      )}
      {!!list.items?.length && (
        <ul class="rows panel">
          {list.items.map((job) => (
            <JobRow key={job.id} job={job} />
          ))}
        </ul>
      )}
      <Problem>{list.error}</Problem>
      {list.loadMore && (
        <Busy busy={list.busy} onClick={list.loadMore}>
          {t("Show more jobs")}
        </Busy>
      )}
    </>
  );
}

function JobRow({ job }: { job: JobJson }) {
  const { definition, state } = job;
  return (
    <li data-id={job.id}>
      <Link class="row" to="/jobs" query={{ id: job.id }}>
        <Mark icon={definition?.command ? "terminal" : "note"} tone={definition?.enabled ? "accent" : "plain"} />
        <div class="row-text">
          <span class="row-head">
            <bdi class="row-title job-line">{marked(job.title)}</bdi>
            <RunBadge run={state?.activeRun ?? state?.lastRun} />
          </span>
          {job.summary !== job.title && (
            <span class={`row-detail job-line ${definition?.command ? "literal" : ""}`}>{marked(job.summary)}</span>
          )}
          <span class="row-detail dotted">
            <span>{scheduleOf(job)}</span>
            <span>
              <NextRun job={job} />
            </span>
            <span>
              {state?.lastRun
                ? tx("Last run {time}", { time: <RelativeTime of={state.lastRun.startTime} /> })
                : t("Has not run yet")}
            </span>
          </span>
        </div>
        <Icon name="forward" />
      </Link>
    </li>
  );
}
