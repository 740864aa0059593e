apiVersion: v1
kind: Secret
metadata: {name: tokens}
stringData:
---
apiVersion: v1
kind: Secret
metadata: {name: braces}
data: {}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  key: {{ randAlphaNum 16 | b64enc }}
  optional: {{ "" | b64enc }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  clusterIP: None
  ports: [{name: http, port: {{ .Values.port }}, targetPort: null}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {unset: null}
    spec:
      containers: [{name: main, image: app, env: null, resources: {limits: {cpu: null}}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: migration, annotations: {helm.sh/hook: pre-upgrade}}
