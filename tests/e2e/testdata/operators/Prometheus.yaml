- generation: 1
  to: "1"
  writes:
  - afterMilliseconds: 549
    image: prometheus:1
    kind: StatefulSet
    name: prometheus-main
  - afterMilliseconds: 701
    status:
      availableReplicas: 0
      conditions:
      - message: ""
        observedGeneration: 1
        reason: NoPodReady
        status: "False"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 1
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 0
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 0
        replicas: 0
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 0
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 0
  - afterMilliseconds: 789
    status:
      availableReplicas: 0
      conditions:
      - message: ""
        observedGeneration: 1
        reason: NoPodReady
        status: "False"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 1
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 0
        replicas: 1
        shardID: "0"
        unavailableReplicas: 1
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 1
      updatedReplicas: 1
  - afterMilliseconds: 1908
    status:
      availableReplicas: 1
      conditions:
      - message: ""
        observedGeneration: 1
        reason: ""
        status: "True"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 1
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 1
        replicas: 1
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 1
- generation: 2
  to: "2"
  writes:
  - afterMilliseconds: 127
    status:
      availableReplicas: 1
      conditions:
      - message: ""
        observedGeneration: 2
        reason: ""
        status: "True"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 2
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 1
        replicas: 1
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 1
  - afterMilliseconds: 414
    image: prometheus:2
    kind: StatefulSet
    name: prometheus-main
  - afterMilliseconds: 921
    status:
      availableReplicas: 0
      conditions:
      - message: ""
        observedGeneration: 2
        reason: NoPodReady
        status: "False"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 2
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 0
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 0
        replicas: 0
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 0
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 0
  - afterMilliseconds: 1563
    status:
      availableReplicas: 0
      conditions:
      - message: ""
        observedGeneration: 2
        reason: NoPodReady
        status: "False"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 2
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 0
        replicas: 1
        shardID: "0"
        unavailableReplicas: 1
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 1
      updatedReplicas: 1
  - afterMilliseconds: 2683
    status:
      availableReplicas: 1
      conditions:
      - message: ""
        observedGeneration: 2
        reason: ""
        status: "True"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 2
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 1
        replicas: 1
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 1
- generation: 3
  to: missing
  writes:
  - afterMilliseconds: 66
    status:
      availableReplicas: 1
      conditions:
      - message: ""
        observedGeneration: 3
        reason: ""
        status: "True"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 3
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 1
        replicas: 1
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 1
  - afterMilliseconds: 135
    image: prometheus:missing
    kind: StatefulSet
    name: prometheus-main
  - afterMilliseconds: 307
    status:
      availableReplicas: 0
      conditions:
      - message: ""
        observedGeneration: 3
        reason: NoPodReady
        status: "False"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 3
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 0
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 0
        replicas: 0
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 0
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 0
  - afterMilliseconds: 439
    status:
      availableReplicas: 0
      conditions:
      - message: ""
        observedGeneration: 3
        reason: NoPodReady
        status: "False"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 3
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 0
        replicas: 1
        shardID: "0"
        unavailableReplicas: 1
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 1
      updatedReplicas: 1
- generation: 4
  to: "2"
  writes:
  - afterMilliseconds: 57
    image: prometheus:2
    kind: StatefulSet
    name: prometheus-main
  - afterMilliseconds: 85
    status:
      availableReplicas: 0
      conditions:
      - message: ""
        observedGeneration: 4
        reason: NoPodReady
        status: "False"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 4
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 0
        replicas: 1
        shardID: "0"
        unavailableReplicas: 1
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 1
      updatedReplicas: 1
  - afterMilliseconds: 1195
    status:
      availableReplicas: 1
      conditions:
      - message: ""
        observedGeneration: 4
        reason: ""
        status: "True"
        type: Available
      - message: No ServiceMonitor, PodMonitor, Probe, ScrapeConfig, and PrometheusRule
          have been selected.
        observedGeneration: 4
        reason: NoSelectedResources
        status: "True"
        type: Reconciled
      paused: false
      replicas: 1
      selector: app.kubernetes.io/instance=main,app.kubernetes.io/managed-by=prometheus-operator,app.kubernetes.io/name=prometheus,operator.prometheus.io/name=main,prometheus=main
      shardStatuses:
      - availableReplicas: 1
        replicas: 1
        shardID: "0"
        unavailableReplicas: 0
        updatedReplicas: 1
      shards: 1
      unavailableReplicas: 0
      updatedReplicas: 1
