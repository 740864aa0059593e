apiVersion: v1
kind: Service
metadata:
  name: notes
spec:
  selector: {app: notes}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notes
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: notes}
  template:
    metadata:
      labels: {app: notes}
    spec:
      containers:
        - name: server
          image: {{ .Values.image }}
          args: [serve]
          env: {{- include "notes.databaseEnv" . | nindent 12 }}
          ports: [{name: http, containerPort: 8080}]
          readinessProbe:
            httpGet: {path: {{ .Values.readinessPath }}, port: http}
            periodSeconds: 1
            timeoutSeconds: 5
          # Requests keep coming until every node has heard that the pod is going.
          lifecycle: {preStop: {sleep: {seconds: 3}}}
