name: shop
description: A database, a migration hook and six services, upgraded two at a time.
runtime: yaml

config:
  tag: {type: string, default: "1.27"}
  patience: {type: integer, default: 120}

resources:
  shop:
    type: chartwave:Chart
    properties:
      chart: ../charts/shop
      namespace: shop
      createNamespace: true
      values:
        tag: ${tag}
      unsetValues: [resources.limits]
      rules:
        - match: {kind: Deployment}
          dependsOn: [{subchart: database}]
      rollout: {maxParallel: 2}
      rollbackOnFailure: true
      stuckSeconds: ${patience}
      hooks: {afterReady: true}

outputs:
  notes: ${shop.notes}
  current: ${shop.allCurrent.status}
