apiVersion: v1
kind: Namespace
metadata:
  name: linkfleet-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: linkfleet-operator
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: linkfleet, app.kubernetes.io/component: operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: linkfleet, app.kubernetes.io/component: operator}
    spec:
      serviceAccountName: linkfleet-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: linkfleet
          command: [linkfleet-operator]
          args:
            - --worker-image=linkfleet
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
