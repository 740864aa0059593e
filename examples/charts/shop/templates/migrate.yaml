# A first install has no database until its objects are applied; an upgrade migrates before any service rolls.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: post-install,pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: postgres:17
          command: [psql, --host=database, --username=postgres, --command=CREATE TABLE IF NOT EXISTS orders ()]
          env:
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: database, key: POSTGRES_PASSWORD}}
