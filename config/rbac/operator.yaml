apiVersion: v1
kind: ServiceAccount
metadata:
  name: linkfleet-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: linkfleet-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: linkfleet-operator}
subjects:
  - {kind: ServiceAccount, name: linkfleet-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: linkfleet-leader-election
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [linkfleet-operator], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: linkfleet-leader-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: linkfleet-leader-election}
subjects:
  - {kind: ServiceAccount, name: linkfleet-operator}
