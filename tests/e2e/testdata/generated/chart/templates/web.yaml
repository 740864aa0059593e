apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {checksum: {{ include (print .Template.BasePath "/secrets.yaml") . | sha256sum | quote }}}
    spec:
      containers: [{name: main, image: app, envFrom: [{secretRef: {name: generated}}]}]
