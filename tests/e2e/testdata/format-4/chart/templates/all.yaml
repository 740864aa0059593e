apiVersion: v1
kind: Secret
metadata: {name: generated}
stringData: {key: {{ randAlphaNum 16 | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "app:{{ .Values.version }}", env: [{name: TOKEN, value: "{{ .Values.token }}"}]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: leftover, annotations: {helm.sh/hook: pre-install}}
---
apiVersion: v1
kind: Pod
metadata:
  name: goodbye
  annotations: {helm.sh/hook: pre-delete, helm.sh/hook-output-log-policy: hook-succeeded, sim/log: "using {{ .Values.token }}"}
spec: {restartPolicy: Never, containers: [{name: main, image: app}]}
