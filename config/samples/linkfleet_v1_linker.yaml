apiVersion: linkfleet.dev/v1
kind: Linker
metadata:
  name: example
spec:
  indexRef:
    name: example
  replicas: 1 # encoders
  router:
    replicas: 2
