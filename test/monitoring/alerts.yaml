# promtool's unit tests of the chart's rules. Each alert must fire in one.
rule_files: [../../charts/linkfleet/monitoring/rules.yaml]
tests:
  - name: all is well, or is meant to be as it is
    interval: 1m
    input_series:
      - {series: 'up{component="operator", job="system/linkfleet-system"}', values: 1x90}
      - {series: 'linkfleet_http_request_duration_seconds_count{namespace="a", linker="l", component="router", code="200"}', values: 0+600x90}
      - {series: 'linkfleet_http_request_duration_seconds_count{namespace="a", linker="l", component="router", code="400"}', values: 0+600x90}
      - {series: 'linkfleet_condition{kind="EntityIndex", namespace="a", name="first", type="Available", reason="NoRevision"}', values: 0x90}
      - {series: 'linkfleet_condition{kind="EntityIndex", namespace="a", name="first", type="Ready", reason="Building"}', values: 0x90}
      - {series: 'linkfleet_condition{kind="EntityIndex", namespace="a", name="scaled-down", type="Ready", reason="Serving"}', values: 1x90}
      - {series: 'linkfleet_index_min_ready_replicas{namespace="a", name="scaled-down"}', values: 3x10 1x80}
      - {series: 'linkfleet_replicas{namespace="a", linker="l", target="s:9090", state="ejected"}', values: 0x80 1x3 0x6}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: everything is wrong
    interval: 1m
    input_series:
      - {series: 'up{component="operator", job="system/linkfleet-system"}', values: 0x90}
      - {series: 'linkfleet_http_request_duration_seconds_count{namespace="a", linker="l", component="router", code="200"}', values: 0+600x90}
      - {series: 'linkfleet_http_request_duration_seconds_count{namespace="a", linker="l", component="router", code="429"}', values: 0+60x90}
      - {series: 'linkfleet_grpc_request_duration_seconds_count{namespace="a", linker="l", component="router", method="/linkfleet.v1.Linker/Link", code="Unavailable"}', values: 0+60x90}
      - {series: 'linkfleet_shard_left_out_total{namespace="a", linker="l", shard="2"}', values: 0+1x90}
      - {series: 'linkfleet_replicas{namespace="a", linker="l", target="s:9090", state="ejected"}', values: 1x90}
      - {series: 'linkfleet_busy_seconds_total{namespace="a", workload="w", component="encoder"}', values: 0+59x90}
      - {series: 'linkfleet_gpu_healthy{node="n", uuid="u"}', values: 0x90}
      - {series: 'linkfleet_condition{kind="Linker", namespace="a", name="l", type="Available", reason="Serving"}', values: 1x10 stale}
      - {series: 'linkfleet_condition{kind="Linker", namespace="a", name="l", type="Available", reason="PodsNotReady"}', values: _x11 0x79}
      - {series: 'linkfleet_condition{kind="Linker", namespace="a", name="l", type="RolloutHealthy", reason="GateFailed"}', values: 0x90}
      - {series: 'linkfleet_condition{kind="EntityIndex", namespace="a", name="x", type="Ready", reason="PodsStuck"}', values: 0x90}
      - {series: 'linkfleet_index_min_ready_replicas{namespace="a", name="x"}', values: 2x10 1x80}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="LinkfleetRequestsFailing"}', value: 1}
          - {labels: '{alertname="LinkfleetOverloaded"}', value: 1}
          - {labels: '{alertname="LinkfleetPartialAnswers"}', value: 1}
          - {labels: '{alertname="LinkfleetReplicaEjected"}', value: 1}
          - {labels: '{alertname="LinkfleetWorkersSaturated"}', value: 1}
          - {labels: '{alertname="LinkfleetGPUUnhealthy"}', value: 1}
          - {labels: '{alertname="LinkfleetUnavailable"}', value: 1}
          - {labels: '{alertname="LinkfleetNotReady"}', value: 1}
          - {labels: '{alertname="LinkfleetRolloutRejected"}', value: 1}
          - {labels: '{alertname="LinkfleetShardLostRedundancy"}', value: 1}
          - {labels: '{alertname="LinkfleetOperatorDown"}', value: 1}
    alert_rule_test:
      - alertname: LinkfleetRequestsFailing
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a, linker: l}
            exp_annotations: {summary: 8.333% of the requests to a/l fail.}
