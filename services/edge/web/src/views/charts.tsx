// The overview's charts. Each figure is also there as text, and the series differ in pattern as well as in colour.

import type { DayCountsJson, GetOverviewResponseJson } from "../gen/approvald/v1/rule_pb";
import { locale, t, tn } from "../i18n";

const SERIES = [
  ["asked", t("Left to a person")],
  ["byGrant", t("By a grant")],
  ["byRule", t("By a rule")],
] as const;

const figure = (n = 0) => n.toLocaleString(locale);
const share = new Intl.NumberFormat(locale, { style: "percent" });
const dayFormat = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" });
const dayName = (day?: DayCountsJson) => dayFormat.format(Date.parse(day?.date ?? ""));

export const totalOf = ({ asked = 0, byGrant = 0, byRule = 0 }: DayCountsJson) => asked + byGrant + byRule;

export function DailyChart({ days }: { days: DayCountsJson[] }) {
  const sum = (of: (day: DayCountsJson) => number | undefined) => days.reduce((n, day) => n + (of(day) ?? 0), 0);
  const most = Math.max(...days.map(totalOf));
  return (
    <section class="panel chart">
      <h2>{t("Who decided")}</h2>
      <dl class="legend">
        {SERIES.map(([key, label]) => (
          <div key={key}>
            <dt>
              <i class={`series ${key}`} /> {label}
            </dt>
            <dd>
              <strong>{figure(sum((day) => day[key]))}</strong> ({share.format(sum((day) => day[key]) / sum(totalOf))})
            </dd>
          </div>
        ))}
      </dl>
      <div role="img" aria-label={t("Requests on each day. The figures follow.")}>
        <span class="axis">{figure(most)}</span>
        <div class="columns">
          {days.map((day) => (
            <div key={day.date} title={`${dayName(day)}: ${figure(totalOf(day))}`}>
              {SERIES.map(
                ([key]) =>
                  !!day[key] && <i class={`series ${key}`} style={{ height: `${(100 * day[key]) / most}%` }} />,
              )}
            </div>
          ))}
        </div>
        <div class="axis">
          <span>{dayName(days[0])}</span>
          <span>{dayName(days.at(-1))}</span>
        </div>
      </div>
      <details class="suggestion">
        <summary>{t("Figures by day")}</summary>
        <table>
          <thead>
            <tr>
              <th scope="col">{t("Day")}</th>
              {SERIES.map(([key, label]) => (
                <th key={key} scope="col">
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {days.map((day) => (
              <tr key={day.date}>
                <th scope="row">{dayName(day)}</th>
                {SERIES.map(([key]) => (
                  <td key={key}>{figure(day[key])}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </details>
    </section>
  );
}

/** Puts a protobuf duration, such as "90.5s", into words. */
function duration(text = ""): string {
  const seconds = Math.ceil(Number.parseFloat(text)) || 1;
  const [unit, size] = seconds >= 3600 ? ["hour", 3600] : seconds >= 60 ? ["minute", 60] : ["second", 1];
  return (seconds / size).toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: 1 });
}

export function AnswerTimes({ overview }: { overview: GetOverviewResponseJson }) {
  const { answerTimes = [], medianAnswerTime, unanswered = 0 } = overview;
  const most = Math.max(...answerTimes.map(({ count = 0 }) => count));
  return (
    <section class="panel chart">
      <h2>{t("Time to an answer")}</h2>
      <p class="hint">
        {medianAnswerTime
          ? t("Half of the answers came within {time}.", { time: duration(medianAnswerTime) })
          : t("Nobody answered a request in this period.")}{" "}
        {unanswered > 0 && tn(unanswered, "1 request got no answer.", "{n} requests got no answer.")}
      </p>
      {most > 0 && (
        <dl class="bars">
          {answerTimes.map(({ within, count = 0 }) => (
            <div key={within}>
              <dt>{within ? t("Up to {time}", { time: duration(within) }) : t("Longer")}</dt>
              <dd>
                <Bar count={count} most={most} />
              </dd>
            </div>
          ))}
        </dl>
      )}
    </section>
  );
}

export function Bar({ count, most }: { count: number; most: number }) {
  return (
    <span class="bar">
      {count > 0 && <i class="series asked" style={{ width: `${(80 * count) / most}%` }} />}
      {figure(count)}
    </span>
  );
}
