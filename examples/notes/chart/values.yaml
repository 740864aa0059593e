image: notes:1
replicas: 2
# The number of migrations that the database must have had.
schema: 1
readinessPath: /ready
# The default is a generated one.
password: ""
database:
  image: postgres:17
  size: 1Gi
