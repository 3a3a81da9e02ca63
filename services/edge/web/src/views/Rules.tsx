import { literal, marked } from "../approval/Code";
import { Facts } from "../approval/Request";
import { call } from "../gateway/api";
import type { RuleJson } from "../gen/approvald/v1/rule_pb";
import { t, tx } from "../i18n";
import { route } from "../router";
import { useLive } from "../state/live";
import { Badge, Empty, Group, Link, Loading, PageHeader, Problem } from "../ui/parts";

const BUILT_IN: RuleJson[] = [
  {
    name: "self-guard",
    ruling: "RULING_DENY",
    reason: t("A call that answers an approval, makes a credential or touches approvald’s own files."),
  },
  { name: "plain-reads", ruling: "RULING_ALLOW", reason: t("A command that only reads, where its agent says so too.") },
];

const RULINGS = {
  RULING_UNSPECIFIED: undefined,
  RULING_ALLOW: <Badge tone="good">{t("Allows")}</Badge>,
  RULING_ASK: <Badge tone="warn">{t("Always asks")}</Badge>,
  RULING_DENY: <Badge tone="bad">{t("Denies")}</Badge>,
};

export function Rules() {
  const { name } = route.value.query;
  const { data, error } = useLive("rules", ["service"], () => call("RuleService/ListRules", {}));
  const rows = (rules: RuleJson[] = []) =>
    rules.filter((rule) => !name || rule.name === name).map((rule) => <RuleRow key={rule.name} rule={rule} />);
  const [configured, builtIn] = [rows(data?.rules), rows(BUILT_IN)];
  return (
    <>
      <PageHeader title={t("Rules")} lead={t("What decides before any person does. They are set in config.yaml.")}>
        {name && (
          <Link to="/rules" class="button small">
            {t("Show all")}
          </Link>
        )}
      </PageHeader>
      <Problem>{error}</Problem>
      {!data && !error && <Loading />}
      {data && !name && !configured.length && (
        <Empty icon="rule" title={t("No rules of your own yet")}>
          <Link to="/overview" class="button">
            {t("See what is suggested")}
          </Link>
        </Empty>
      )}
      {data && name && !configured.length && !builtIn.length && (
        <Empty icon="rule" title={t("No such rule is in force")}>
          <p>{tx("The rule {name} may have been removed or renamed.", { name: literal(name) })}</p>
          <Link to="/history" query={{ rule: name }} class="button">
            {t("What it decided")}
          </Link>
        </Empty>
      )}
      <Group title={t("In force")} rows={configured} />
      {data && <Group title={t("Built in")} rows={builtIn} />}
    </>
  );
}

function RuleRow({ rule }: { rule: RuleJson }) {
  const list = (entries?: string[]) => entries?.map((entry) => <div key={entry}>{literal(entry)}</div>);
  return (
    <li class="row" data-id={rule.name}>
      <div class="row-text rule">
        <span class="row-title">
          {literal(rule.name)} {rule.ruling && RULINGS[rule.ruling]}
        </span>
        {rule.reason && <q class="row-detail">{marked(rule.reason)}</q>}
        <Facts
          rows={[
            [t("Agent"), list(rule.agents)],
            [t("Kind"), list(rule.kinds)],
            [t("Commands"), list(rule.commands)],
            [t("Tool"), list(rule.tools)],
            [t("Domains"), list(rule.domains)],
            [t("Directory"), list(rule.under)],
            [t("Risks"), list(rule.risks)],
          ]}
        />
        {rule.ruling !== "RULING_ASK" && (
          <span class="row-links">
            <Link to="/history" query={{ rule: rule.name }}>
              {t("What it decided")}
            </Link>
          </span>
        )}
      </div>
    </li>
  );
}
