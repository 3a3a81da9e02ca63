import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { Person } from "../approval/Related";
import { Facts } from "../approval/Request";
import { call, reasonOf } from "../gateway/api";
import type { JobJson, JobRunJson } from "../gen/approvald/v1/job_pb";
import { t, tx } from "../i18n";
import { approvalPath, navigate } from "../router";
import { announce } from "../state/announce";
import { useLiveList } from "../state/lists";
import { useLive } from "../state/live";
import { useTask } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { ListEnd } from "../ui/ListEnd";
import { Busy, Empty, exactTime, Group, Link, Loading, PageHeader, Problem, RelativeTime } from "../ui/parts";
import { FormSheet } from "../ui/Sheet";
import { NextRun, pageAt, RunBadge, scheduleOf } from "./jobParts";

function unlessMissing(error: unknown): undefined {
  if (reasonOf(error) !== "ERROR_REASON_NOT_FOUND") throw error;
}

/** One job and its runs, which stay for a while after it is gone. */
export function JobDetail({ id }: { id: string }) {
  const { data, error } = useLive(`job ${id}`, ["job"], async () => ({
    job: (await call("JobService/GetJob", { id }).catch(unlessMissing))?.job,
  }));
  const runs = useLiveList(`runs of ${id}`, ["job"], async (token) => {
    const reply = await call("JobService/ListJobRuns", { jobId: id, offset: Number(token ?? 0) }).catch(unlessMissing);
    return pageAt(token, reply?.runs, reply?.total);
  });
  if (!data) return error ? <Problem>{error}</Problem> : <Loading />;
  const active = data.job?.state?.activeRun;
  const finished = runs.items?.filter((run) => run.id !== active?.id) ?? [];
  return (
    <>
      {data.job ? (
        <Definition job={data.job} />
      ) : (
        <Empty top icon="calendar" title={t("There is no such job")}>
          <p>{t("It has been removed, or was to run once and has done so.")}</p>
          <Link to="/jobs">{t("All jobs")}</Link>
        </Empty>
      )}
      <Problem>{error}</Problem>
      <Group
        title={t("Runs of the last 7 days")}
        rows={(active ? [active, ...finished] : finished).map((run) => <RunRow key={run.id} run={run} />)}
      />
      <ListEnd list={runs} />
    </>
  );
}

function Definition({ job }: { job: JobJson }) {
  const { id, definition: { command, enabled } = {}, state } = job;
  const [removing, setRemoving] = useState(false);
  const [running, pausing] = [useTask(), useTask()];
  const run = async () => {
    const reply = await call("JobService/RunJob", { id });
    announce(reply.run ? t("Run started") : t("The job is already running"), "plain");
  };
  const remove = async () => {
    await call("JobService/DeleteJob", { id });
    announce(t("Job removed"), "plain");
    navigate("/jobs");
  };
  const facts: [string, ComponentChildren][] = [
    [t("Schedule"), scheduleOf(job)],
    [t("Next"), state?.nextRunTime ? exactTime(state.nextRunTime) : <NextRun job={job} />],
    [t("Agent"), job.effectiveAgentId],
    [t("Node"), command?.node && marked(command.node)],
    [t("Directory"), command?.cwd && <code>{marked(command.cwd)}</code>],
    [t("Variables"), Object.keys(command?.env ?? {}).join(", ")],
    [
      t("Last change"),
      tx("{time}, by {name}", { name: <Person name={job.updatedBy} />, time: <RelativeTime of={job.updateTime} /> }),
    ],
  ];
  return (
    <>
      <PageHeader title={<bdi>{marked(job.title)}</bdi>} lead={job.definition?.description}>
        <Link to="/jobs" class="button small quiet">
          <Icon name="back" />
          {t("Jobs")}
        </Link>
      </PageHeader>
      <section class="panel job" data-id={id}>
        <p class={command ? "job-task literal" : "job-task"}>{marked(job.summary)}</p>
        <Facts rows={facts} />
        <div class="job-actions">
          <Busy class="small primary" busy={running.busy} off={!!state?.activeRun} onClick={() => running.run(run)}>
            {t("Run now")}
          </Busy>
          <Busy
            class="small"
            busy={pausing.busy}
            onClick={() => pausing.run(() => call("JobService/SetJobEnabled", { id, enabled: !enabled }))}
          >
            {enabled ? t("Pause") : t("Resume")}
          </Busy>
          <button type="button" class="button small deny" onClick={() => setRemoving(true)}>
            {t("Remove")}
          </button>
        </div>
        <Problem>{running.error || pausing.error}</Problem>
      </section>
      {removing && (
        <FormSheet
          title={t("Remove this job?")}
          action={t("Remove")}
          danger
          onSubmit={remove}
          onClose={() => setRemoving(false)}
        >
          <p class="grant-preview">{marked(job.title)}</p>
          <p>{t("Its grants end, and so does a run that is under way.")}</p>
        </FormSheet>
      )}
    </>
  );
}

function RunRow({ run }: { run: JobRunJson }) {
  return (
    <li class="row" data-id={run.id}>
      <div class="row-text">
        <span class="row-head">
          <span class="dotted">
            <RunBadge run={run} />
            {run.manual && <span class="row-detail">{t("Started by hand")}</span>}
            {run.approvalId && (
              <Link class="names" to={approvalPath(run.approvalId)}>
                {t("Its approval")}
              </Link>
            )}
          </span>
          <RelativeTime of={run.startTime} />
        </span>
        {run.error && <span class="row-detail">{marked(run.error)}</span>}
        {run.summary && <span class="job-output literal">{marked(run.summary)}</span>}
      </div>
    </li>
  );
}
