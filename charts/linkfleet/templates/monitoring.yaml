{{- $namespace := quote .Release.Namespace }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: linkfleet-servers
  namespace: {{ $namespace }}
  labels: {app.kubernetes.io/name: linkfleet}
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {app.kubernetes.io/managed-by: linkfleet-operator}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [router, encoder, shard]}
  podMetricsEndpoints:
    - port: admin
      # There is no label `shard` here: routers use it for the shard that they called.
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: component}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_linkfleet_dev_linker], targetLabel: linker}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_linkfleet_dev_index], targetLabel: index}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_linkfleet_dev_workload], targetLabel: workload}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: linkfleet-system
  namespace: {{ $namespace }}
  labels: {app.kubernetes.io/name: linkfleet}
spec:
  namespaceSelector:
    matchNames: [{{ $namespace }}, {{ quote .Values.agent.namespace }}]
  selector:
    matchLabels: {app.kubernetes.io/name: linkfleet}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [operator, agent]}
  podMetricsEndpoints:
    - port: metrics
      # The operator's `namespace` is that of the resource that it reports on.
      honorLabels: true
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: component}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: linkfleet
  namespace: {{ $namespace }}
  labels: {app.kubernetes.io/name: linkfleet}
spec:
  {{- .Files.Get "monitoring/rules.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: linkfleet-dashboard
  namespace: {{ $namespace }}
  labels: {app.kubernetes.io/name: linkfleet, grafana_dashboard: "1"}
data:
  linkfleet.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
