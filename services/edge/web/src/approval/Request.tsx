// What is being asked: the same in the inbox, on its own page and afterwards.

import type { ComponentChildren } from "preact";
import type {
  ApprovalJson,
  ExecPresentationJson,
  OpenPartJson,
  PresentationJson,
} from "../gen/approvald/v1/approval_pb";
import { lookUp, t, tn, tx } from "../i18n";
import { Icon } from "../ui/Icon";
import { Badge, exactTime } from "../ui/parts";
import { fingerprint } from "../views/deviceParts";
import { type Attached, Attachments } from "./Attachments";
import { Code, commandLines, literal, marked, textLines } from "./Code";
import { RequestersLink } from "./Question";
import { describeRisks, originOf } from "./words";

const LONG_CHARACTERS = 200;

const SEVERITIES = {
  SEVERITY_UNSPECIFIED: undefined,
  SEVERITY_INFO: <Badge tone="accent">{t("Info")}</Badge>,
  SEVERITY_WARNING: <Badge tone="warn">{t("Warning")}</Badge>,
  SEVERITY_CRITICAL: <Badge tone="bad">{t("Critical")}</Badge>,
};

/** How much there is to read. */
export function extentOf({ exec, plugin, systemAgent, question, context, attachments = [] }: PresentationJson = {}): {
  lines: number;
  characters: number;
} {
  const reasons = [exec?.warning, (plugin ?? systemAgent)?.description, context?.task];
  const texts = [exec?.command, ...(exec?.argv ?? []), plugin?.detail, plugin?.arguments, question?.detail, ...reasons];
  const text = [...texts, ...attachments.map((file) => file.preview)].filter(Boolean).join("\n");
  const breaks = exec?.spans?.filter((span) => span.role === "SPAN_ROLE_NEWLINE").length ?? 0;
  return { lines: text.split("\n").length + breaks, characters: text.length };
}

interface Props {
  approval: ApprovalJson;
  attached: Attached;
  full?: boolean;
  /** The fields for a question's answer. */
  children?: ComponentChildren;
}

export function Request({ approval, attached, full, children }: Props) {
  const { exec, plugin, systemAgent, question, context } = approval.presentation ?? {};
  const risks = describeRisks(approval);
  const prose = plugin ?? systemAgent;
  const { lines, characters } = extentOf(approval.presentation);
  // Where it runs must not end up hundreds of lines below.
  const factsFirst = lines > 6 || characters > LONG_CHARACTERS;
  const open = approval.outcome ? [] : (exec?.openParts ?? []);
  const facts = <Facts rows={factsOf(approval)} />;
  return (
    <div class="request">
      {prose && (
        <div class="prose">
          <p class="prose-title">
            <span>{marked(prose.title)}</span> {plugin?.severity && SEVERITIES[plugin.severity]}
          </p>
          {prose.description && <p class="lines">{marked(prose.description)}</p>}
        </div>
      )}
      {question && <p class="prose prose-title">{marked(question.title)}</p>}
      {risks.length > 0 && (
        <ul class="risks" aria-label={t("Risks")}>
          {risks.map(([name, meaning]) => (
            <li key={name}>
              <Icon name="alert" />
              <span>
                <strong>{t("{risk}.", { risk: name })}</strong> {meaning}
              </span>
            </li>
          ))}
        </ul>
      )}
      {factsFirst && facts}
      {exec && <Command exec={exec} open={open} />}
      {open.length > 0 && <OpenParts open={open} />}
      {plugin?.detail && <Code label={t("Details")} lines={textLines(plugin.detail)} />}
      {plugin?.arguments && <Code label={t("Arguments")} lines={textLines(plugin.arguments)} />}
      {question?.detail && <Code label={t("Details")} lines={textLines(question.detail)} />}
      <Attachments attached={attached} />
      <RequestersLink link={question?.link} />
      {context?.task && (
        <figure class="quote">
          <figcaption>{t("The requester says its task is")}</figcaption>
          <blockquote class="lines">{marked(context.task)}</blockquote>
        </figure>
      )}
      {exec?.warning && (
        <figure class="quote">
          <figcaption>{t("The requester says")}</figcaption>
          <blockquote class="lines">{marked(exec.warning)}</blockquote>
        </figure>
      )}
      {!factsFirst && facts}
      {children}
      {full && (
        <details class="more">
          <summary>
            <Icon name="forward" />
            {t("More about this request")}
          </summary>
          <Facts rows={minorFactsOf(approval)} />
        </details>
      )}
    </div>
  );
}

/** Says what the marks in the command mean, and why a part can never be granted by its first words. */
function OpenParts({ open }: { open: OpenPartJson[] }) {
  const obstacles = new Set(open.map((part) => part.obstacle).filter(Boolean));
  return (
    <div class="open-parts">
      <p>
        {tn(open.length, "The underlined part needs your answer.", "The {n} underlined parts need your answer.")}{" "}
        {t("The rest only reads, or is covered by a rule or a grant.")}
      </p>
      {[...obstacles].map((obstacle) => (
        <p key={obstacle}>
          {tx("No wider grant can cover it: {obstacle}", { obstacle: marked(lookUp(obstacle ?? "") ?? obstacle) })}
        </p>
      ))}
    </div>
  );
}

function Command({ exec, open }: { exec: ExecPresentationJson; open: OpenPartJson[] }) {
  const lines = commandLines(exec, open);
  const several = lines.length > 1;
  if (!exec.argv?.length) {
    // Padding could otherwise make a command look as if it ended above the buttons.
    const characters = [...(exec.command ?? "")].length;
    const length = characters > LONG_CHARACTERS ? t("{n} characters", { n: characters }) : undefined;
    return <Code label={several ? t("{n} lines", { n: lines.length }) : length} lines={lines} numbered={several} />;
  }
  return (
    <>
      <Code
        label={t("What really runs, one argument a line")}
        lines={exec.argv.map((arg) => ({ parts: marked(arg) }))}
        numbered
      />
      <Code label={t("How the requester described it")} lines={lines} numbered={several} />
    </>
  );
}

type Fact = [label: string, value: ComponentChildren];

const plain = (text?: string) => text && marked(text);

/** "recipientCount" becomes "Recipient count". */
const labelOf = (key: string) => key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

function factsOf({ presentation, durable, sessionTag, escalateTime }: ApprovalJson): Fact[] {
  const { exec, plugin, systemAgent, agentId, requesterName, askRule, askReason, scope = {} } = presentation ?? {};
  return [
    [t("Tool"), literal(plugin?.toolName)],
    [t("Directory"), literal((exec ?? plugin)?.cwd)],
    [t("Host"), exec?.nodeId ? "" : plain(exec?.host)],
    // A node may choose its own name, but not its id.
    [
      t("Node"),
      exec?.nodeName ? (
        <>
          {plain(exec.nodeName)} <code class="muted whole">{fingerprint(exec.nodeId)}</code>
        </>
      ) : (
        literal(exec?.nodeId)
      ),
    ],
    [t("Variables"), literal(exec?.envNames?.join(", "))],
    [t("Agent"), agentId !== requesterName && plain(agentId)],
    [t("Session"), literal(sessionTag)],
    [t("Belongs to"), plain(presentation?.owner)],
    [t("Started by"), plain(presentation?.initiators?.join(", "))],
    [t("Escalated"), exactTime(escalateTime)],
    [t("Says it is"), plain(originOf(presentation?.context))],
    [t("Ask rule"), plain([askRule, askReason].filter(Boolean).join(": "))],
    [t("Proposal"), literal(systemAgent?.proposalHash)],
    [t("Durable"), durable && t("Kept when approvald restarts")],
    // Under one label, so that a requester cannot add a row that looks like one of the above.
    [
      t("Stated reach"),
      Object.keys(scope).length > 0 &&
        Object.entries(scope).map(([key, value]) => (
          <div key={key}>
            <span class="muted">{marked(labelOf(key))}:</span> {marked([value].flat().join(", "))}
          </div>
        )),
    ],
  ];
}

function minorFactsOf({ id, createTime, expireTime, source, presentation, outcome }: ApprovalJson): Fact[] {
  const policy = presentation?.exec?.policy;
  return [
    [t("ID"), literal(id)],
    [t("Asked"), exactTime(createTime)],
    [t("Deadline"), exactTime(expireTime)],
    [t("Used"), exactTime(outcome?.consumeTime)],
    [t("Node ID"), literal(presentation?.exec?.nodeId)],
    [t("Session key"), literal(source?.sessionKey)],
    [t("Run"), literal(source?.trace?.runId)],
    [t("Plugin"), literal(presentation?.plugin?.pluginId)],
    [t("Program"), literal(policy?.resolvedPath)],
    [t("Policy"), plain([policy?.security, policy?.ask && `ask ${policy.ask}`].filter(Boolean).join(", "))],
    [t("Grant"), literal(outcome?.grantId)],
  ];
}

export function Facts({ rows }: { rows: Fact[] }) {
  const shown = rows.filter(([, value]) => value);
  return shown.length ? (
    <dl class="facts">
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  ) : null;
}
