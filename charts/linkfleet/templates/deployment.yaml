apiVersion: apps/v1
kind: Deployment
metadata:
  name: linkfleet-operator
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: linkfleet, app.kubernetes.io/component: operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: linkfleet, app.kubernetes.io/component: operator}
    spec:
      serviceAccountName: linkfleet-operator
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ quote .Values.image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [linkfleet-operator]
          args:
            - {{ print "--worker-image=" (.Values.workerImage | default .Values.image) | quote }}
            - {{ print "--gpu-image=" .Values.gpu.image | quote }}
            - {{ print "--gpu-runtime-class=" .Values.gpu.runtimeClassName | quote }}
            - {{ print "--trace-endpoint=" .Values.monitoring.traceEndpoint | quote }}
            - --worker-pull-policy={{ .Values.imagePullPolicy }}
            {{- range .Values.imagePullSecrets }}
            - {{ print "--worker-pull-secret=" . | quote }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
