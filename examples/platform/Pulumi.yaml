# The shop waits until you make its Secret:  kubectl create secret generic payments --namespace shop
name: platform
description: An operator's chart, a folder of its custom resources, and an application that waits for a Secret from outside.
runtime: yaml
resources:
  operator:
    type: chartwave:Chart
    properties:
      chart: ../charts/queue-operator
      namespace: shop
      createNamespace: true

  queues:
    type: chartwave:Manifests
    properties:
      files: [./queues]
      namespace: shop
    options:
      dependsOn: ["${operator}"]

  shop:
    type: chartwave:Chart
    properties:
      chart: ../charts/shop
      namespace: shop
      createNamespace: true
      values:
        services: [checkout]
      rules:
        - match: {kind: Deployment}
          dependsOn:
            - {external: true, kind: Secret, name: payments}
            - {external: true, group: example.com, kind: Queue, name: orders}
          patch:
            spec:
              template:
                spec:
                  containers:
                    - name: main
                      envFrom: [{secretRef: {name: database}}, {secretRef: {name: payments}}]
