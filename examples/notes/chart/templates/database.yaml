apiVersion: v1
kind: Secret
metadata:
  name: notes-db
stringData:
  password: {{ .Values.password | default (randAlphaNum 24) | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: notes-db
spec:
  selector: {app: notes-db}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: notes-db
spec:
  serviceName: notes-db
  selector:
    matchLabels: {app: notes-db}
  template:
    metadata:
      labels: {app: notes-db}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: postgres
          image: {{ .Values.database.image }}
          env:
            - {name: PGDATA, value: /data/postgres}
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: notes-db, key: password}}
          readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 2, timeoutSeconds: 5}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .Values.database.size }}}}
