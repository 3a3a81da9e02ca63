import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { GrantJson } from "../gen/approvald/v1/grant_pb";
import { announce } from "../state/announce";
import { usePages } from "../ui/hooks";
import { Badge, Busy, Empty, Loading, Mark, PageHeader, Problem, plural, RelativeTime, Segmented } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";

export function Grants() {
  const [show, setShow] = useState("active");
  const [revoking, setRevoking] = useState<GrantJson>();
  const list = usePages(async (pageToken) => {
    const reply = await call("GrantService/ListGrants", { includeEnded: show === "all", pageToken });
    return { items: reply.grants ?? [], next: reply.nextPageToken };
  }, show);
  const revoke = async () => {
    await call("GrantService/RevokeGrant", { id: revoking?.id });
    list.reload();
    announce("Grant revoked", "plain");
  };
  return (
    <>
      <PageHeader title="Grants" lead="What is allowed without asking anyone.">
        <Segmented
          label="Grants to show"
          value={show}
          options={[
            ["active", "Active"],
            ["all", "All"],
          ]}
          onChange={setShow}
        />
      </PageHeader>
      {!list.items && !list.error && <Loading />}
      {list.items?.length === 0 && (
        <Empty icon="grant" title={show === "all" ? "No grants" : "No active grants"}>
          <p>Answer a request with “Allow always” to stop being asked the same thing.</p>
        </Empty>
      )}
      {!!list.items?.length && (
        <ul class="rows panel">
          {list.items.map((grant) => (
            <GrantRow key={grant.id} grant={grant} onRevoke={() => setRevoking(grant)} />
          ))}
        </ul>
      )}
      <Problem>{list.error}</Problem>
      {list.loadMore && (
        <Busy busy={list.busy} onClick={list.loadMore}>
          Show older
        </Busy>
      )}
      {revoking && (
        <FormSheet
          title="Revoke this grant?"
          action="Revoke"
          danger
          onSubmit={revoke}
          onClose={() => setRevoking(undefined)}
        >
          <p class="grant-preview">{marked(revoking.summary)}</p>
          <p>Such requests will need an answer again, starting now.</p>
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
            <Badge tone="accent">{terms.sessionOnly ? "Project, one session" : "Project"}</Badge>{" "}
            <code>{marked(grant.cwd)}</code> and below
          </span>
        )}
        <span class="row-detail">{marked(grant.summary)}</span>
        <span class="row-detail dotted">
          <span>
            By <bdi>{marked(grant.createdBy)}</bdi> <RelativeTime of={grant.createTime} />
          </span>
          <span>
            {useCount ? `Used ${plural(useCount, "time")}, last ` : "Not used yet"}
            {lastUseTime && <RelativeTime of={lastUseTime} />}
          </span>
          {live && expireTime && (
            <span>
              Ends <RelativeTime of={expireTime} />
            </span>
          )}
          {revokeTime && (
            <span>
              Revoked by <bdi>{marked(grant.revokedBy)}</bdi> <RelativeTime of={revokeTime} />
            </span>
          )}
        </span>
      </div>
      <div class="row-actions">
        {live ? (
          <RowButton class="deny" onClick={onRevoke}>
            Revoke
          </RowButton>
        ) : (
          <Badge>{revokeTime ? "Revoked" : "Ended"}</Badge>
        )}
      </div>
    </li>
  );
}
