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
