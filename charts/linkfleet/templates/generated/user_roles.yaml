# These extend Kubernetes' own view, edit and admin roles. None may write a
# status, since the operator makes pods from what it says.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: linkfleet-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [linkfleet.dev], resources: [entityindexes, linkers, linkers/scale], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: linkfleet-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [linkfleet.dev]
    resources: [entityindexes, linkers, linkers/scale]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
