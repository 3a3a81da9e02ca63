import { literal, marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { FrequentRequestJson, SuggestedRuleJson } from "../gen/approvald/v1/rule_pb";
import { t, tn, tx } from "../i18n";
import { approvalPath, replaceQuery, route } from "../router";
import { useLive } from "../state/live";
import { Copyable, Empty, exactTime, Link, Loading, PageHeader, Problem, Segmented } from "../ui/parts";
import { AnswerTimes, Bar, DailyChart, totalOf } from "./charts";

export function Overview() {
  const days = route.value.query.days === "30" ? "30" : "7";
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const load = () => call("RuleService/GetOverview", { days: Number(days), timeZone });
  const { data, error } = useLive(`overview ${days}`, ["approval", "service"], load, { costly: true });
  const frequent = data?.mostAsked ?? [];
  return (
    <>
      <PageHeader title={t("Overview")}>
        <Segmented
          label={t("Period")}
          value={days}
          options={[
            ["7", t("{n} days", { n: 7 })],
            ["30", t("{n} days", { n: 30 })],
          ]}
          onChange={(days) => replaceQuery({ days })}
        />
      </PageHeader>
      <Problem>{error}</Problem>
      {!data && !error && <Loading />}
      {data?.countedSince && (
        <p class="notice warn">
          {t("There were too many requests to count. These go back only to {time}.", {
            time: exactTime(data.countedSince),
          })}
        </p>
      )}
      {data?.days?.some(totalOf) ? (
        <>
          <DailyChart days={data.days} />
          <AnswerTimes overview={data} />
        </>
      ) : (
        data && <Empty icon="chart" title={t("Nothing was settled in this period")} />
      )}
      {frequent.length > 0 && (
        <section class="panel chart">
          <h2>{t("Asked most")}</h2>
          <p class="hint">
            {tn(data?.sampled ?? 0, "Of the 1 request left to a person.", "Of the last {n} requests left to a person.")}
          </p>
          <ul class="frequent">
            {frequent.map((request) => (
              <Frequent key={`${request.approvalId} ${request.subject}`} request={request} most={frequent[0]?.asked} />
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

function Frequent({ request, most = 0 }: { request: FrequentRequestJson; most?: number }) {
  const { subject, requester, project, asked = 0, allowed = 0, denied = 0, approvalId, rule } = request;
  return (
    <li>
      <Link to={approvalPath(approvalId)} class="row-title literal">
        {marked(subject)}
      </Link>
      <Bar count={asked} most={most} />
      <span class="row-detail dotted">
        <span>{t("{allowed} allowed, {denied} denied", { allowed, denied })}</span>
        <bdi>{marked(requester)}</bdi>
        {literal(project)}
      </span>
      {rule ? (
        <details class="suggestion">
          <summary>{t("Suggested rule")}</summary>
          <Copyable text={yamlOf(rule)} />
          <p class="hint">
            {tx("If you agree, add it under {key} in config.yaml, and reload approvald.", { key: literal("rules:") })}
          </p>
        </details>
      ) : (
        <span class="row-detail">{whyNoRule(request)}</span>
      )}
    </li>
  );
}

function whyNoRule({ coverable, denied }: FrequentRequestJson): string {
  if (denied) return t("No rule is suggested, since somebody denied it.");
  if (coverable) return t("A rule is suggested once people have allowed it three times.");
  return t("No rule is suggested: one applies already, or none would be safe.");
}

/** Every value is quoted, since an agent chose the words and they go into the configuration. */
function yamlOf({ name, agentId, commands, tools, domains, under }: SuggestedRuleJson): string {
  const match = Object.entries({ agents: [agentId], commands, tools, domains, under: [under] })
    .filter(([, values]) => values?.length)
    .map(([key, values]) => `${key}: ${JSON.stringify(values)}`);
  return `  - name: ${JSON.stringify(name)}\n    match: {${match.join(", ")}}\n    decision: allow`;
}
