apiVersion: v1
kind: Secret
metadata:
  name: database
data:
  POSTGRES_PASSWORD: {{ lookup "v1" "Secret" .Release.Namespace "database" | dig "data" "POSTGRES_PASSWORD" (randAlphaNum 24 | b64enc) }}
---
apiVersion: v1
kind: Service
metadata:
  name: database
spec:
  selector: {app: database}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  serviceName: database
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      containers:
        - name: main
          image: postgres:17
          envFrom: [{secretRef: {name: database}}]
          volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data, subPath: data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
