# Alert rules. They expect the scrape jobs "approvald" and "approvald-workers"; see docs/monitoring.md.
groups:
  - name: approvald
    rules:
      - alert: ApprovaldDown
        # Only an active approvald on PostgreSQL counts its standbys. While there is one, the service is up.
        expr: (up{job="approvald"} == 0 unless on (job) approvald_standbys) or absent(up{job="approvald"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: approvald is down, so every action that needs an approval is refused.
          action: Run `approvalctl doctor`, and read approvald's log.

      - alert: ApprovaldNoneActive
        expr: max by (job) (approvald_active) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Every approvald stands by, so every action that needs an approval is refused.
          action: Check that PostgreSQL's primary runs, and its synchronous replica. A standby's log says what it waits for.

      - alert: ApprovaldNoStandby
        expr: approvald_standbys == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No approvald stands by for the one at {{ $labels.instance }}.
          action: Start the second approvald, or read its log to see why it stopped.

      - alert: ApprovaldStandbyCutOff
        expr: approvald_standby_sees_active == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The standby at {{ $labels.instance }} cannot reach the database, so it could not take over.
          action: Read its log, and check its way to PostgreSQL.

      - alert: ApprovaldStandbyOutOfStep
        expr: approvald_standby_in_step == 0 and approvald_standby_sees_active == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The standby at {{ $labels.instance }} has other tokens or another configuration than the active approvald.
          action: Its log says what differs. Copy that from the active one.

      - alert: ApprovaldLedgerFailing
        expr: increase(approvald_errors_total{reason="storage"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The ledger is failing calls.
          action: Check the free space of the state directory, and that nothing else has ledger.db open. On PostgreSQL, check the server's disk and log.

      - alert: ApprovaldNoRoute
        expr: sum without (kind) (increase(approvald_settlements_total{reason="no-route"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Requests are denied because nobody can be asked.
          action: Run `approvalctl doctor`, which names the route or the worker.

      - alert: ApprovaldChannelWithoutWorker
        expr: approvald_channel_workers == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The channel {{ $labels.channel }} has no worker.
          action: Start the worker, or read its log to see why it stopped.

      - alert: ApprovaldWorkerCannotHearPlatform
        expr: approvald_worker_platform_problem == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The worker at {{ $labels.instance }} cannot hear its platform, so buttons do nothing.
          action: Check its network and the bot's credentials.

      - alert: ApprovaldDeliveriesStuck
        expr: approvald_delivery_backlog > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Messages for {{ $labels.channel }} have been queueing for ten minutes.
          action: Run `approvalctl doctor`, which shows the channel's last error.

      - alert: ApprovaldWebhookBehind
        expr: approvald_webhook_lag_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: The webhook {{ $labels.webhook }} is over ten minutes behind, and holds back pruning.
          action: Run `approvalctl doctor`, which shows its backlog and last error.

      - alert: ApprovaldRequestsExpiring
        expr: sum without (kind) (increase(approvald_settlements_total{reason="timeout"}[1h])) > 3
        labels: {severity: warning}
        annotations:
          summary: Requests expire with no answer.
          action: Check that reviewers see them. A route can name more people, and set remind_after.

      - alert: ApprovaldManyPending
        expr: approvald_pending > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More requests are pending than people can answer.
          action: Look for a looping agent with `approvalctl pending`, and revoke its token.

      - alert: ApprovaldRestarting
        expr: changes(process_start_time_seconds{job=~"approvald|approvald-workers"}[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: The process at {{ $labels.instance }} keeps restarting.
          action: Read its log.

      - alert: ApprovaldInternalErrors
        expr: increase(approvald_errors_total{reason="internal"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Calls fail unexpectedly.
          action: Look for "call failed" in approvald's log.

      - alert: ApprovaldUnknownTokens
        expr: increase(approvald_errors_total{reason="unauthenticated"}[10m]) > 50
        labels: {severity: warning}
        annotations:
          summary: Many calls carry an unknown or revoked token.
          action: Find the client that has an old token. If there is none, someone is guessing.
