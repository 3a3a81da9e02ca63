import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { summaryOf } from "../approval/grantWords";
import { call } from "../gateway/api";
import type { GrantJson } from "../gen/approvald/v1/grant_pb";
import { t } from "../i18n";
import { navigate, route } from "../router";
import { announce } from "../state/announce";
import { useLiveList } from "../state/lists";
import { useLive } from "../state/live";
import { Icon } from "../ui/Icon";
import { ListEnd } from "../ui/ListEnd";
import { Empty, Group, Link, Loading, PageHeader, Problem, Segmented } from "../ui/parts";
import { FormSheet } from "../ui/Sheet";
import { GrantRow } from "./GrantRow";

// Each use of a grant is an approval, and changes its count.
const TOPICS = ["grant", "approval"];

const useGrant = (id = "") => useLive(`grant ${id}`, TOPICS, () => call("GrantService/ListGrants", { id }));

type Row = (grant: GrantJson) => ComponentChildren;

export function Grants() {
  const { id } = route.value.query;
  const [revoking, setRevoking] = useState<GrantJson>();
  const row: Row = (grant) => <GrantRow key={grant.id} grant={grant} onRevoke={() => setRevoking(grant)} />;
  return (
    <>
      {id ? <OneGrant id={id} row={row} /> : <AllGrants row={row} />}
      {revoking && <RevokeSheet grant={revoking} onClose={() => setRevoking(undefined)} />}
    </>
  );
}

function AllGrants({ row }: { row: Row }) {
  const show = route.value.query.show === "all" ? "all" : "active";
  const list = useLiveList(`grants ${show}`, TOPICS, async (pageToken) => {
    const reply = await call("GrantService/ListGrants", { includeEnded: show === "all", pageToken });
    return { items: reply.grants ?? [], next: reply.nextPageToken };
  });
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
      {!!list.items?.length && <ul class="rows panel">{list.items.map(row)}</ul>}
      <ListEnd list={list} />
    </>
  );
}

function OneGrant({ id, row }: { id: string; row: Row }) {
  const { data, error } = useGrant(id);
  return (
    <>
      <PageHeader title={t("Grant")}>
        <Link to="/grants" class="button small">
          {t("All grants")}
        </Link>
      </PageHeader>
      <Problem>{error}</Problem>
      {!data && !error && <Loading />}
      {data && !data.grants && (
        <Empty icon="search" title={t("No such grant for you")}>
          <p>{t("It may have ended over 30 days ago, or be for another reviewer.")}</p>
        </Empty>
      )}
      {data?.grants && <ul class="rows panel">{data.grants.map(row)}</ul>}
      <Group title={t("Active grants that may cover some of the same")} rows={data?.overlapping?.map(row) ?? []} />
    </>
  );
}

function RevokeSheet({ grant, onClose }: { grant: GrantJson; onClose(): void }) {
  const overlapping = useGrant(grant.id).data?.overlapping;
  const revoke = async () => {
    const reply = await call("GrantService/RevokeGrant", { id: grant.id });
    announce(t("Grant revoked"), "plain");
    if (reply.overlapping) navigate("/grants", { id: grant.id });
  };
  return (
    <FormSheet title={t("Revoke this grant?")} action={t("Revoke")} danger onSubmit={revoke} onClose={onClose}>
      <p class="grant-preview">{marked(summaryOf(grant))}</p>
      <p>{t("Such requests will need an answer again, unless a rule or another grant covers them.")}</p>
      {overlapping && (
        <div class="notice warn" data-state="overlap">
          <Icon name="alert" />
          <div>
            <strong>{t("These stay, and may cover some of the same:")}</strong>
            {overlapping.map((other) => (
              <p key={other.id}>{marked(summaryOf(other))}</p>
            ))}
          </div>
        </div>
      )}
    </FormSheet>
  );
}
