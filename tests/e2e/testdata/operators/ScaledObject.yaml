- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 24
    status:
      conditions:
      - status: Unknown
        type: Ready
      - status: Unknown
        type: Active
      - status: Unknown
        type: Fallback
      - status: "False"
        type: Paused
  - afterMilliseconds: 34
    status:
      conditions:
      - status: Unknown
        type: Ready
      - status: Unknown
        type: Active
      - status: Unknown
        type: Fallback
      - status: "False"
        type: Paused
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
  - afterMilliseconds: 38
    status:
      authenticationsTypes: ""
      conditions:
      - status: Unknown
        type: Ready
      - status: Unknown
        type: Active
      - status: Unknown
        type: Fallback
      - status: "False"
        type: Paused
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersTypes: cron
  - afterMilliseconds: 146
    status:
      authenticationsTypes: ""
      conditions:
      - status: Unknown
        type: Ready
      - status: Unknown
        type: Active
      - status: Unknown
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-01xxx-02xxx
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersTypes: cron
  - afterMilliseconds: 153
    status:
      authenticationsTypes: ""
      conditions:
      - status: Unknown
        type: Ready
      - status: Unknown
        type: Active
      - status: Unknown
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-01xxx-02xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersTypes: cron
  - afterMilliseconds: 157
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - status: Unknown
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-01xxx-02xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersTypes: cron
  - afterMilliseconds: 163
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - message: Scaling is not performed because triggers are not active
        reason: ScalerNotActive
        status: "False"
        type: Active
      - status: Unknown
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-01xxx-02xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-01xxx-02xxx:
          isActive: false
      triggersTypes: cron
  - afterMilliseconds: 176
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - status: Unknown
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-01xxx-02xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-01xxx-02xxx:
          isActive: false
      triggersTypes: cron
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 21
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - status: Unknown
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-01xxx-02xxx:
          isActive: false
      triggersTypes: cron
  - afterMilliseconds: 34
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - message: Scaling is not performed because triggers are not active
        reason: ScalerNotActive
        status: "False"
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-03xxx-04xxx:
          isActive: false
      triggersTypes: cron
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 7
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - message: Scaling is not performed because triggers are not active
        reason: ScalerNotActive
        status: "False"
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-03xxx-04xxx:
          isActive: false
      triggersTypes: kubernetes-workload
  - afterMilliseconds: 12
    status:
      authenticationsTypes: ""
      conditions:
      - message: |-
          failed to ensure HPA is correctly created for ScaledObject: error parsing kubernetes workload metadata: error parsing kubernetes workload metadata: unable to set param "value" value "many": unable to unmarshal to field type float64: invalid character 'm' looking for beginning of value
          value must be a float greater than 0
        reason: ScaledObjectCheckFailed
        status: "False"
        type: Ready
      - message: ScaledObject check failed
        reason: UnknownState
        status: Unknown
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-03xxx-04xxx:
          isActive: false
      triggersTypes: kubernetes-workload
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 6
    status:
      authenticationsTypes: ""
      conditions:
      - message: |-
          failed to ensure HPA is correctly created for ScaledObject: error parsing kubernetes workload metadata: error parsing kubernetes workload metadata: unable to set param "value" value "many": unable to unmarshal to field type float64: invalid character 'm' looking for beginning of value
          value must be a float greater than 0
        reason: ScaledObjectCheckFailed
        status: "False"
        type: Ready
      - message: ScaledObject check failed
        reason: UnknownState
        status: Unknown
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-03xxx-04xxx:
          isActive: false
      triggersTypes: cron
  - afterMilliseconds: 14
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - message: ScaledObject check failed
        reason: UnknownState
        status: Unknown
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-03xxx-04xxx:
          isActive: false
      triggersTypes: cron
  - afterMilliseconds: 17
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - message: Scaling is not performed because triggers are not active
        reason: ScalerNotActive
        status: "False"
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      - message: 'HPA is not actively scaling: the HPA was unable to compute the replica
          count: unable to get external metric lab/s0-cron-UTC-03xxx-04xxx/&LabelSelector{MatchLabels:map[string]string{scaledobject.keda.sh/name:
          web,},MatchExpressions:[]LabelSelectorRequirement{},}: unable to fetch metrics
          from external metrics API: the server could not find the requested resource
          (get s0-cron-UTC-03xxx-04xxx.external.metrics.k8s.io)'
        reason: FailedGetExternalMetric
        status: "False"
        type: HPAActive
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-03xxx-04xxx:
          isActive: false
      triggersTypes: cron
  - afterMilliseconds: 33
    status:
      authenticationsTypes: ""
      conditions:
      - message: ScaledObject is defined correctly and is ready for scaling
        reason: ScaledObjectReady
        status: "True"
        type: Ready
      - message: ScaledObject check failed
        reason: UnknownState
        status: Unknown
        type: Active
      - message: No fallbacks are active on this scaled object
        reason: NoFallbackFound
        status: "False"
        type: Fallback
      - status: "False"
        type: Paused
      externalMetricNames:
      - s0-cron-UTC-03xxx-04xxx
      hpaName: keda-hpa-web
      originalReplicaCount: 1
      scaleTargetGVKR:
        group: apps
        kind: Deployment
        resource: deployments
        version: v1
      scaleTargetKind: apps/v1.Deployment
      triggersActivity:
        s0-cron-UTC-03xxx-04xxx:
          isActive: false
      triggersTypes: cron
