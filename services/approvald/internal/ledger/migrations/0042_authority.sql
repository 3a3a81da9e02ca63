-- Who gave each grant, as an access.Maker.
ALTER TABLE grants ADD COLUMN maker_json TEXT NOT NULL DEFAULT '{}';

-- The token or device that reported a session's owners, or 'operator' for an admin or the approval runtime.
ALTER TABLE session_owners ADD COLUMN reported_by TEXT NOT NULL DEFAULT '';

-- What the configuration last in force restricted, as a config.Outline, for the next start to judge the file against.
CREATE TABLE config_in_force (
    id           INTEGER PRIMARY KEY CHECK (id = 1),
    outline_json TEXT NOT NULL
) STRICT;

-- An existing grant's maker is its approval's resolver. Once that has been pruned only a name is left, and the
-- grant then rests on every token and device that went by that name.
CREATE TEMP TABLE makers AS
SELECT g.grant_id, coalesce(g.grant_json ->> 'createdBy', '') AS name,
    coalesce(g.grant_json ->> 'createdBy', '') LIKE 'client “%' AS unnamed,
    unixepoch(g.grant_json ->> 'createTime', 'subsec') * 1000 AS made_at_ms,
    coalesce(a.resolver_kind, '') AS kind, coalesce(a.resolver_id, '') AS id, coalesce(a.resolver_surface, '') AS surface
FROM grants g LEFT JOIN operator_approvals a ON a.approval_id = g.grant_json ->> 'approvalId' AND a.grant_id = g.grant_id;

CREATE TEMP TABLE maker_credentials AS
SELECT m.grant_id, 'token-name:' || t.name AS key, m.kind <> 'channel' AS unrestricted, t.revoked_at_ms > 0 AS revoked
FROM makers m JOIN tokens t ON (t.revoked_at_ms = 0 OR t.revoked_at_ms >= m.made_at_ms) AND CASE
    WHEN m.kind = 'channel' THEN t.role = 'channel' AND t.channel = m.surface
    WHEN m.kind = 'runtime' AND m.unnamed THEN t.name = 'gateway' OR t.name = 'runtime'
    WHEN m.kind = 'device' THEN 0
    ELSE t.name = m.name AND (t.role = 'admin' OR t.role = 'runtime') END
UNION ALL
SELECT m.grant_id, 'device:' || d.device_id, instr(t.scopes, 'operator.admin') > 0, t.revoked_at_ms > 0
FROM makers m JOIN devices d JOIN device_tokens t ON t.device_id = d.device_id AND t.role = 'operator'
WHERE CASE
    WHEN m.kind = 'device' THEN d.device_id = m.id
    WHEN m.kind <> '' OR t.revoked_at_ms BETWEEN 1 AND m.made_at_ms OR d.created_at_ms > m.made_at_ms THEN 0
    WHEN m.unnamed THEN m.name IN ('client “' || d.label || '”',
        'client “' || (d.description ->> 'displayName') || '”', 'client “' || (d.description ->> 'clientId') || '”')
    ELSE d.device_id IN (SELECT id FROM enrolments WHERE channel = '' AND reviewer = m.name) END;

CREATE INDEX temp.maker_credentials_by_grant ON maker_credentials (grant_id);

UPDATE grants SET maker_json = json_object(
    'reviewer', CASE
        WHEN m.unnamed OR m.kind = 'token' OR m.kind = 'runtime' THEN ''
        WHEN m.kind = '' AND EXISTS (SELECT 1 FROM maker_credentials c WHERE c.grant_id = m.grant_id AND c.key = 'token-name:' || m.name) THEN ''
        ELSE m.name END,
    'channel', iif(m.kind = 'channel', m.surface, ''),
    'id', iif(m.kind = 'device', m.id, ''),
    'unrestricted', json(iif(EXISTS (SELECT 1 FROM maker_credentials c WHERE c.grant_id = m.grant_id AND c.unrestricted), 'true', 'false')),
    'credentials', json((SELECT json_group_array(key) FROM maker_credentials c WHERE c.grant_id = m.grant_id)))
FROM makers m WHERE m.grant_id = grants.grant_id;

-- A named person may be in the configuration, which the first start looks at. Any other maker needs a live credential.
UPDATE grants SET revoked_at_ms = unixepoch() * 1000, revoked_by = 'approvald, as its maker lost the right to review'
WHERE revoked_at_ms = 0 AND (
    grant_id IN (SELECT grant_id FROM maker_credentials WHERE revoked)
    OR json_array_length(maker_json, '$.credentials') = 0 AND (maker_json ->> 'reviewer' = '' OR maker_json ->> 'id' <> ''));

DROP TABLE maker_credentials;
DROP TABLE makers;
