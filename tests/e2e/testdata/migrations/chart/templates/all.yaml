apiVersion: v1
kind: Secret
metadata: {name: password}
stringData: {key: {{ randAlphaNum 8 | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "app:{{ .Values.version }}"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: tool}]}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: before-rollback
  annotations: {helm.sh/hook: pre-rollback}
spec:
  template:
    metadata:
      annotations: {sim/needs: ConfigMap/go}
    spec: {restartPolicy: Never, containers: [{name: main, image: tool}]}
{{- if not .Values.slim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.{{ .Release.Namespace }}.example.com
spec:
  group: {{ .Release.Namespace }}.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
{{- end }}
{{- if eq (int .Values.version) 2 }}
---
apiVersion: v1
kind: Service
metadata: {name: added}
spec: {clusterIP: None}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: waiting}
spec:
  selector: {matchLabels: {app: waiting}}
  template:
    metadata:
      labels: {app: waiting}
      annotations: {sim/needs: ConfigMap/go}
    spec:
      containers: [{name: main, image: app}]
{{- end }}
{{- if .Values.fails }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: failing
  annotations: {helm.sh/hook: post-upgrade}
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations: {sim/exit: "1"}
    spec: {restartPolicy: Never, containers: [{name: main, image: tool}]}
{{- end }}
