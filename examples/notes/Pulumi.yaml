name: notes
runtime: yaml
description: An HTTP server with PostgreSQL on a volume, and a migration hook. Build its image from the Dockerfile.
config:
  image: {type: string, default: "notes:1"}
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
      read:
        password: {kind: Secret, name: notes-db, path: data.password}
  # Another resource gets the password that the chart has generated.
  reporting:
    type: chartwave:Manifests
    properties:
      namespace: ${notes.namespace}
      objs:
        - apiVersion: v1
          kind: Secret
          metadata: {name: reporting}
          stringData:
            PGPASSWORD: ${notes.fields["password"]}
outputs:
  addresses: ${notes.addresses}
