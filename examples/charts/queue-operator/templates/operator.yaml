apiVersion: apps/v1
kind: Deployment
metadata:
  name: queue-operator
spec:
  selector:
    matchLabels: {app: queue-operator}
  template:
    metadata:
      labels: {app: queue-operator}
    spec:
      containers:
        - name: main
          image: busybox:1.37
          command: [sleep, infinity]
