{{- if .Values.agent.enabled }}
{{- $namespace := quote .Values.agent.namespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: linkfleet-agent, namespace: {{ $namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: linkfleet-agent}
rules:
  - {apiGroups: [linkfleet.dev], resources: [gpunodes], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: linkfleet-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: linkfleet-agent}
subjects:
  - {kind: ServiceAccount, name: linkfleet-agent, namespace: {{ $namespace }} }
---
# A false report would have the operator delete pods, so an agent may write only its own node's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: linkfleet-agent}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [linkfleet.dev], apiVersions: [v1], resources: [gpunodes], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: agent
      expression: request.userInfo.username == "system:serviceaccount:{{ .Values.agent.namespace }}:linkfleet-agent"
  validations:
    - expression: object.metadata.name in request.userInfo.extra["authentication.kubernetes.io/node-name"]
      message: an agent reports only on the node that it runs on
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: linkfleet-agent}
spec: {policyName: linkfleet-agent, validationActions: [Deny]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: linkfleet-agent, namespace: {{ $namespace }} }
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: linkfleet, app.kubernetes.io/component: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: linkfleet, app.kubernetes.io/component: agent}
    spec:
      serviceAccountName: linkfleet-agent
      nodeSelector: {{ toJson .Values.agent.nodeSelector }}
      tolerations: [{operator: Exists}]
      {{- with .Values.gpu.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      volumes:
        - {name: pod-resources, hostPath: {path: {{ print .Values.agent.kubeletFolder "/pod-resources" | quote }}, type: Directory}}
      containers:
        - name: agent
          image: {{ quote .Values.image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [linkfleet-agent, --node=$(NODE_NAME)]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            # It sees every card and is given none.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
            {{- if .Values.agent.mig }}
            - {name: NVIDIA_MIG_MONITOR_DEVICES, value: all}
            {{- end }}
          ports: [{name: metrics, containerPort: 8080}]
          volumeMounts: [{name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}]
          resources: {requests: {cpu: 10m, memory: 48Mi}}
          securityContext:
            runAsUser: 0 # The kubelet's socket is root's.
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities: {drop: [ALL]{{ if .Values.agent.mig }}, add: [SYS_ADMIN]{{ end }} }
{{- end }}
