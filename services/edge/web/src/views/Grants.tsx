import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { GrantJson } from "../gen/approvald/v1/grant_pb";
import { t, tx } from "../i18n";
import { navigate, route } from "../router";
import { announce } from "../state/announce";
import { useLiveList } from "../state/lists";
import { ListEnd } from "../ui/ListEnd";
import { Badge, Empty, Loading, Mark, PageHeader, RelativeTime, Segmented } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";

export function Grants() {
  const show = route.value.query.show === "all" ? "all" : "active";
  const [revoking, setRevoking] = useState<GrantJson>();
  const list = useLiveList(`grants ${show}`, ["grant", "approval"], async (pageToken) => {
    const reply = await call("GrantService/ListGrants", { includeEnded: show === "all", pageToken });
    return { items: reply.grants ?? [], next: reply.nextPageToken };
  });
  const revoke = async () => {
    await call("GrantService/RevokeGrant", { id: revoking?.id });
    list.reload();
    announce(t("Grant revoked"), "plain");
  };
  return (
    <>
      <PageHeader title={t("Grants")} lead={t("What is allowed without asking anyone.")}>
        <Segmented
          label={t("Grants to show")}
          value={show}
          options={[
            ["active", t("Active")],
            ["all", t("All")],
          ]}
          onChange={(value) => navigate("/grants", value === "all" ? { show: value } : {})}
        />
      </PageHeader>
      {!list.items && !list.error && <Loading />}
      {list.items?.length === 0 && (
        <Empty icon="grant" title={show === "all" ? t("No grants") : t("No active grants")}>
          <p>{t("Answer a request with “Allow always” to stop being asked the same thing.")}</p>
        </Empty>
      )}
      {!!list.items?.length && (
        <ul class="rows panel">
          {list.items.map((grant) => (
            <GrantRow key={grant.id} grant={grant} onRevoke={() => setRevoking(grant)} />
          ))}
        </ul>
      )}
      <ListEnd list={list} />
      {revoking && (
        <FormSheet
          title={t("Revoke this grant?")}
          action={t("Revoke")}
          danger
          onSubmit={revoke}
          onClose={() => setRevoking(undefined)}
        >
          <p class="grant-preview">{marked(revoking.summary)}</p>
          <p>{t("Such requests will need an answer again, starting now.")}</p>
        </FormSheet>
      )}
    </>
  );
}

function GrantRow({ grant, onRevoke }: { grant: GrantJson; onRevoke(): void }) {
  const { live, useCount, lastUseTime, expireTime, revokeTime, terms } = grant;
  return (
    <li class="row wrap" data-id={grant.id}>
      <Mark icon={grant.kind === "KIND_EXEC" ? "terminal" : "tool"} tone={live ? "good" : "plain"} />
      <div class="row-text">
        <span class="row-title literal">{marked(grant.subject)}</span>
        {(terms?.suggested || terms?.wholeProject) && grant.cwd && (
          <span class="row-detail">
            <Badge tone="accent">{terms.sessionOnly ? t("Project, one session") : t("Project")}</Badge>{" "}
            {tx("{directory} and below", { directory: <code>{marked(grant.cwd)}</code> })}
          </span>
        )}
        <span class="row-detail">{marked(grant.summary)}</span>
        <span class="row-detail dotted">
          <span>
            {tx("By {name} {time}", {
              name: <bdi>{marked(grant.createdBy)}</bdi>,
              time: <RelativeTime of={grant.createTime} />,
            })}
          </span>
          <span>
            {!useCount
              ? t("Not used yet")
              : useCount === 1
                ? tx("Used 1 time, last {time}", { time: <RelativeTime of={lastUseTime} /> })
                : tx("Used {n} times, last {time}", { n: useCount, time: <RelativeTime of={lastUseTime} /> })}
          </span>
          {live && expireTime && <span>{tx("Ends {time}", { time: <RelativeTime of={expireTime} /> })}</span>}
          {revokeTime && (
            <span>
              {tx("Revoked by {name} {time}", {
                name: <bdi>{marked(grant.revokedBy)}</bdi>,
                time: <RelativeTime of={revokeTime} />,
              })}
            </span>
          )}
        </span>
      </div>
      <div class="row-actions">
        {live ? (
          <RowButton class="deny" onClick={onRevoke}>
            {t("Revoke")}
          </RowButton>
        ) : (
          <Badge>{revokeTime ? t("Revoked") : t("Ended")}</Badge>
        )}
      </div>
    </li>
  );
}
