# The image that `make image` writes, under the name that you pushed it as.
image: localhost/linkfleet:dev
imagePullPolicy: IfNotPresent
# Names of pull secrets. Each namespace with an EntityIndex needs its own copy.
imagePullSecrets: []

# The image of build, shard, encoder and router pods; by default the one above.
# Set it to upgrade the operator without replacing those pods.
workerImage: ""

# The operator's own pods. One holds the lease and the others stand by.
replicas: 1
resources:
  requests: {cpu: 50m, memory: 128Mi}
nodeSelector: {}
tolerations: []

gpu:
  # The image that `make image-cuda` writes, for the pods that have a GPU.
  image: ""
  # Set it to nvidia if that runtime is not the nodes' default.
  runtimeClassName: ""

# The agent reports each node's cards. Without it, placement goes by node labels
# and knows nothing of health, free memory or utilisation.
agent:
  enabled: false
  # The chart makes this namespace, which alone admits privileged pods.
  namespace: linkfleet-agent
  nodeSelector: {nvidia.com/gpu.present: "true"}
  kubeletFolder: /var/lib/kubelet
  # Reading MIG slices takes the capability SYS_ADMIN.
  mig: false

monitoring:
  # These two need the Prometheus Operator's CRDs.
  podMonitor: false
  rules: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # The OTLP collector that routers and workers send traces to, such as http://otel.monitoring:4318.
  traceEndpoint: ""
