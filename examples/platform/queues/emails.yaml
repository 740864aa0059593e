apiVersion: example.com/v1
kind: Queue
metadata:
  name: emails
spec:
  partitions: 3
