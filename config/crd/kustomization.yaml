apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/linkfleet.dev_entityindexes.yaml
  - bases/linkfleet.dev_gpunodes.yaml
  - bases/linkfleet.dev_linkers.yaml
