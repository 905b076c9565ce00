apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - linkfleet_v1_entityindex.yaml
  - linkfleet_v1_linker.yaml
