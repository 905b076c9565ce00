# docs/operating.md says what to do about each alert.
groups:
  - name: linkfleet.requests
    rules:
      # Requests to routers over both protocols, by how they ended.
      - record: linkfleet:requests:rate5m
        expr: |
          sum by (namespace, linker, outcome) (
              label_replace(rate(linkfleet_http_request_duration_seconds_count{component="router", code=~"5.."}[5m]), "outcome", "failed", "", "")
            or label_replace(rate(linkfleet_http_request_duration_seconds_count{component="router", code="429"}[5m]), "outcome", "refused", "", "")
            or label_replace(rate(linkfleet_http_request_duration_seconds_count{component="router", code!~"5..|429"}[5m]), "outcome", "answered", "", "")
            or label_replace(rate(linkfleet_grpc_request_duration_seconds_count{component="router", method=~"/linkfleet.*", code=~"Unavailable|DeadlineExceeded|Internal|Unknown"}[5m]), "outcome", "failed", "", "")
            or label_replace(rate(linkfleet_grpc_request_duration_seconds_count{component="router", method=~"/linkfleet.*", code="ResourceExhausted"}[5m]), "outcome", "refused", "", "")
            or label_replace(rate(linkfleet_grpc_request_duration_seconds_count{component="router", method=~"/linkfleet.*", code!~"Unavailable|DeadlineExceeded|Internal|Unknown|ResourceExhausted"}[5m]), "outcome", "answered", "", "")
          )
      - alert: LinkfleetRequestsFailing
        expr: |
          sum by (namespace, linker) (linkfleet:requests:rate5m{outcome="failed"})
            / sum by (namespace, linker) (linkfleet:requests:rate5m) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.namespace }}/{{ $labels.linker }} fail."
      - alert: LinkfleetOverloaded
        expr: |
          sum by (namespace, linker) (linkfleet:requests:rate5m{outcome="refused"})
            / sum by (namespace, linker) (linkfleet:requests:rate5m) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.linker }} refuses {{ $value | humanizePercentage }} of its requests for lack of room."
      - alert: LinkfleetPartialAnswers
        expr: sum by (namespace, linker, shard) (rate(linkfleet_shard_left_out_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.linker }} answers without shard {{ $labels.shard }}."
  - name: linkfleet.workers
    rules:
      - alert: LinkfleetReplicaEjected
        expr: max by (namespace, linker, target) (linkfleet_replicas{state="ejected"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Routers avoid a failing or slow replica of {{ $labels.target }}."
      - alert: LinkfleetWorkersSaturated
        expr: avg by (namespace, workload) (rate(linkfleet_busy_seconds_total{component=~"encoder|shard"}[5m])) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The pods of {{ $labels.namespace }}/{{ $labels.workload }} are busy {{ $value | humanizePercentage }} of the time."
      - alert: LinkfleetGPUUnhealthy
        expr: min by (node, uuid) (linkfleet_gpu_healthy) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.uuid }} of {{ $labels.node }} is unhealthy."
  - name: linkfleet.resources
    rules:
      # A first build is no outage, so this needs the resource to have been available.
      - alert: LinkfleetUnavailable
        expr: |
          max by (kind, namespace, name) (linkfleet_condition{type="Available"}) == 0
            and max by (kind, namespace, name) (max_over_time(linkfleet_condition{type="Available"}[1d])) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} cannot answer requests."
      - alert: LinkfleetNotReady
        expr: max by (kind, namespace, name, reason) (linkfleet_condition{type="Ready", reason!~"Building|WaitingForIndex|Paused"}) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been ready for an hour: {{ $labels.reason }}."
      - alert: LinkfleetRolloutRejected
        expr: max by (namespace, name, reason) (linkfleet_condition{type="RolloutHealthy"}) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The new revision of {{ $labels.namespace }}/{{ $labels.name }} was rejected: {{ $labels.reason }}."
      # An index that is meant to have one replica is left alone.
      - alert: LinkfleetShardLostRedundancy
        expr: |
          max by (namespace, name) (linkfleet_index_min_ready_replicas) == 1
            and max by (namespace, name) (max_over_time(linkfleet_index_min_ready_replicas[1d])) > 1
            and max by (namespace, name) (linkfleet_condition{kind="EntityIndex", type="Ready"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A shard of {{ $labels.namespace }}/{{ $labels.name }} is down to one replica."
      - alert: LinkfleetOperatorDown
        expr: absent(up{component="operator", job=~".*/linkfleet-system"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No Linkfleet operator is running. Requests are still answered, but nothing is scaled, placed or upgraded."
