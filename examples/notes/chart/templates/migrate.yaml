apiVersion: batch/v1
kind: Job
metadata:
  name: notes-migrate
  annotations:
    helm.sh/hook: post-install,pre-upgrade
spec:
  backoffLimit: 1
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ .Values.image }}
          args: [migrate, {{ .Values.schema | quote }}]
          env: {{- include "notes.databaseEnv" . | nindent 12 }}
