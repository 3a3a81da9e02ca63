# For `promtool test rules`. All is well, or nearly, for an hour. A quarter of an hour later, everything is wrong.
rule_files: [../../../deploy/prometheus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="approvald"}', values: 1x60 0x30}
      - {series: 'approvald_errors_total{reason="storage"}', values: 0x73 1x17}
      - {series: 'approvald_settlements_total{kind="exec",reason="no-route"}', values: 0x70 1x20}
      - {series: 'approvald_channel_workers{channel="qq"}', values: 1x58 0x32}
      - {series: 'approvald_worker_platform_problem', values: 0x57 1x33}
      - {series: 'approvald_delivery_backlog{channel="qq"}', values: 0x55 2x35}
      - {series: 'approvald_settlements_total{kind="exec",reason="timeout"}', values: 0x30 1x30 5x30}
      - {series: 'approvald_webhook_lag_seconds{webhook="siem"}', values: 0x55 60+60x35}
      - {series: 'approvald_pending', values: 900x60 1500x30}
      - {series: 'process_start_time_seconds{job="approvald"}', values: 1x50 2x15 3 4x25}
      - {series: 'approvald_errors_total{reason="internal"}', values: 0x70 1x20}
      - {series: 'approvald_errors_total{reason="unauthenticated"}', values: 0+1x60 70+10x30}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 60m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 75m
        exp_samples:
          - {labels: '{alertname="ApprovaldDown"}', value: 1}
          - {labels: '{alertname="ApprovaldLedgerFailing"}', value: 1}
          - {labels: '{alertname="ApprovaldNoRoute"}', value: 1}
          - {labels: '{alertname="ApprovaldChannelWithoutWorker"}', value: 1}
          - {labels: '{alertname="ApprovaldWorkerCannotHearPlatform"}', value: 1}
          - {labels: '{alertname="ApprovaldDeliveriesStuck"}', value: 1}
          - {labels: '{alertname="ApprovaldWebhookBehind"}', value: 1}
          - {labels: '{alertname="ApprovaldRequestsExpiring"}', value: 1}
          - {labels: '{alertname="ApprovaldManyPending"}', value: 1}
          - {labels: '{alertname="ApprovaldRestarting"}', value: 1}
          - {labels: '{alertname="ApprovaldInternalErrors"}', value: 1}
          - {labels: '{alertname="ApprovaldUnknownTokens"}', value: 1}

  # A pair on PostgreSQL: a is active and b stands by. At 20 minutes a is lost, and b takes over.
  - interval: 1m
    input_series:
      - {series: 'up{job="approvald",instance="a"}', values: 1x19 0x20}
      - {series: 'up{job="approvald",instance="b"}', values: 1x40}
      - {series: 'approvald_active{job="approvald",instance="a"}', values: 1x19 stale}
      - {series: 'approvald_active{job="approvald",instance="b"}', values: 0x19 1x20}
      - {series: 'approvald_standbys{job="approvald",instance="a"}', values: 1x19 stale}
      - {series: 'approvald_standbys{job="approvald",instance="b"}', values: _x20 0x20}
      - {series: 'approvald_standby_sees_active{job="approvald",instance="b"}', values: 1x19 stale}
      - {series: 'approvald_standby_in_step{job="approvald",instance="b"}', values: 1x19 stale}
    promql_expr_test:
      - {expr: 'ALERTS', eval_time: 19m, exp_samples: []}
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 25m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples: [{labels: '{alertname="ApprovaldNoStandby"}', value: 1}]

  # The standby has an old configuration. At 20 minutes the database is lost.
  - interval: 1m
    input_series:
      - {series: 'up{job="approvald",instance="a"}', values: 1x30}
      - {series: 'up{job="approvald",instance="b"}', values: 1x30}
      - {series: 'approvald_active{job="approvald",instance="a"}', values: 1x19 0x10}
      - {series: 'approvald_active{job="approvald",instance="b"}', values: 0x30}
      - {series: 'approvald_standbys{job="approvald",instance="a"}', values: 1x19 stale}
      - {series: 'approvald_standby_sees_active{job="approvald",instance="b"}', values: 1x19 0x10}
      - {series: 'approvald_standby_in_step{job="approvald",instance="b"}', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ApprovaldStandbyOutOfStep"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="ApprovaldNoneActive"}', value: 1}
          - {labels: '{alertname="ApprovaldStandbyCutOff"}', value: 1}
