apiVersion: linkfleet.dev/v1
kind: EntityIndex
metadata:
  name: example
spec:
  source:
    kb: s3://linkfleet/kb/ # the files of examples/kb
  model: small
  storage: s3://linkfleet/indexes/example/
  secretRef:
    name: linkfleet-store # AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION
  shards: 2
