name: notes
runtime: yaml
description: An HTTP server with PostgreSQL on a volume, and a migration hook. Build its image from the Dockerfile.
config:
  image: {type: string, default: "notes:1"}
  password: {type: string, secret: true}
resources:
  notes:
    type: chartwave:Chart
    properties:
      chart: ./chart
      namespace: notes
      createNamespace: true
      rollbackOnFailure: true
      values:
        image: ${image}
        password: ${password}
outputs:
  addresses: ${notes.addresses}
