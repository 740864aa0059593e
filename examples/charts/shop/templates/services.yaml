{{- range .Values.services }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}
spec:
  selector: {app: {{ . }}}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ . }}
spec:
  selector:
    matchLabels: {app: {{ . }}}
  template:
    metadata:
      labels: {app: {{ . }}}
    spec:
      containers:
        - name: main
          image: nginx:{{ $.Values.tag }}
          envFrom: [{secretRef: {name: database}}]
          {{- with $.Values.apiKey }}
          env: [{name: API_KEY, value: {{ quote . }}}]
          {{- end }}
          resources: {{ toJson $.Values.resources }}
{{- end }}
