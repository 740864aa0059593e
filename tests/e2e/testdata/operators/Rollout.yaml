- generation: 1
  to: "1"
  writes:
  - afterMilliseconds: 82
    status:
      blueGreen: {}
      canary: {}
      conditions:
      - message: Created new replica set "web-6d99677555"
        reason: NewReplicaSetCreated
        status: "True"
        type: Progressing
  - afterMilliseconds: 135
    status:
      blueGreen: {}
      canary: {}
      conditions:
      - message: ReplicaSet "web-6d99677555" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      - message: Rollout does not have minimum availability
        reason: AvailableReason
        status: "False"
        type: Available
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      currentPodHash: 6d99677555
      currentStepHash: 5ffbfbbd64
      message: more replicas need to be updated
      observedGeneration: "2"
      phase: Progressing
      selector: app=webx
  - afterMilliseconds: 279
    status:
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout does not have minimum availability
        reason: AvailableReason
        status: "False"
        type: Available
      - message: ReplicaSet "web-6d99677555" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      currentPodHash: 6d99677555
      currentStepHash: 5ffbfbbd64
      message: more replicas need to be updated
      observedGeneration: "2"
      phase: Progressing
      selector: app=webx
      stableRS: 6d99677555
  - afterMilliseconds: 701
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      - message: Rollout is healthy
        reason: RolloutHealthy
        status: "True"
        type: Healthy
      - message: ReplicaSet "web-6d99677555" has successfully progressed.
        reason: NewReplicaSetAvailable
        status: "True"
        type: Progressing
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      currentPodHash: 6d99677555
      currentStepHash: 5ffbfbbd64
      observedGeneration: "2"
      phase: Healthy
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 6d99677555
      updatedReplicas: 2
- generation: 3
  to: "2"
  writes:
  - afterMilliseconds: 135
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      - message: Rollout is healthy
        reason: RolloutHealthy
        status: "True"
        type: Healthy
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Created new replica set "web-5ffc5b8bf4"
        reason: NewReplicaSetCreated
        status: "True"
        type: Progressing
      currentPodHash: 6d99677555
      currentStepHash: 5ffbfbbd64
      observedGeneration: "2"
      phase: Healthy
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 6d99677555
      updatedReplicas: 2
  - afterMilliseconds: 170
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: ReplicaSet "web-5ffc5b8bf4" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      message: more replicas need to be updated
      observedGeneration: "4"
      phase: Progressing
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 6d99677555
  - afterMilliseconds: 715
    status:
      HPAReplicas: 3
      availableReplicas: 3
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-5ffc5b8bf4" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      message: more replicas need to be updated
      observedGeneration: "4"
      phase: Progressing
      readyReplicas: 3
      replicas: 3
      selector: app=webx
      stableRS: 6d99677555
      updatedReplicas: 1
  - afterMilliseconds: 929
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-5ffc5b8bf4" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      message: more replicas need to be updated
      observedGeneration: "4"
      phase: Progressing
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 6d99677555
      updatedReplicas: 1
  - afterMilliseconds: 1125
    status:
      HPAReplicas: 3
      availableReplicas: 3
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: ReplicaSet "web-5ffc5b8bf4" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      message: old replicas are pending termination
      observedGeneration: "4"
      phase: Progressing
      readyReplicas: 3
      replicas: 3
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 2
  - afterMilliseconds: 1181
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      - message: Rollout is healthy
        reason: RolloutHealthy
        status: "True"
        type: Healthy
      - message: ReplicaSet "web-5ffc5b8bf4" has successfully progressed.
        reason: NewReplicaSetAvailable
        status: "True"
        type: Progressing
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      observedGeneration: "4"
      phase: Healthy
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 2
- generation: 5
  to: missing
  writes:
  - afterMilliseconds: 178
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      - message: Rollout is healthy
        reason: RolloutHealthy
        status: "True"
        type: Healthy
      - message: Created new replica set "web-548b9655c6"
        reason: NewReplicaSetCreated
        status: "True"
        type: Progressing
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      observedGeneration: "4"
      phase: Healthy
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 2
  - afterMilliseconds: 262
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: ReplicaSet "web-548b9655c6" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      currentPodHash: 548b9655c6
      currentStepHash: 5ffbfbbd64
      message: more replicas need to be updated
      observedGeneration: "6"
      phase: Progressing
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
  - afterMilliseconds: 1331
    status:
      HPAReplicas: 3
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-548b9655c6" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      currentPodHash: 548b9655c6
      currentStepHash: 5ffbfbbd64
      message: more replicas need to be updated
      observedGeneration: "6"
      phase: Progressing
      readyReplicas: 2
      replicas: 3
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
  - afterMilliseconds: 6582
    status:
      HPAReplicas: 3
      abort: true
      abortedAt: "2027-01-04T18:29:54Z"
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-548b9655c6" has timed out progressing.
        reason: ProgressDeadlineExceeded
        status: "False"
        type: Progressing
      currentPodHash: 548b9655c6
      currentStepHash: 5ffbfbbd64
      message: 'ProgressDeadlineExceeded: ReplicaSet "web-548b9655c6" has timed out
        progressing.'
      observedGeneration: "6"
      phase: Degraded
      readyReplicas: 2
      replicas: 3
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
  - afterMilliseconds: 6746
    status:
      HPAReplicas: 3
      abort: true
      abortedAt: "2027-01-04T18:29:54Z"
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: Rollout aborted update to revision 3
        reason: RolloutAborted
        status: "False"
        type: Progressing
      currentPodHash: 548b9655c6
      currentStepHash: 5ffbfbbd64
      message: 'RolloutAborted: Rollout aborted update to revision 3'
      observedGeneration: "6"
      phase: Degraded
      readyReplicas: 2
      replicas: 3
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
  - afterMilliseconds: 6821
    status:
      HPAReplicas: 2
      abort: true
      abortedAt: "2027-01-04T18:29:54Z"
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: Rollout aborted update to revision 3
        reason: RolloutAborted
        status: "False"
        type: Progressing
      currentPodHash: 548b9655c6
      currentStepHash: 5ffbfbbd64
      message: 'RolloutAborted: Rollout aborted update to revision 3'
      observedGeneration: "6"
      phase: Degraded
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
- generation: 7
  to: "2"
  writes:
  - afterMilliseconds: 43
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: ReplicaSet "web-5ffc5b8bf4" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      observedGeneration: "8"
      phase: Healthy
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 2
  - afterMilliseconds: 234
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      - message: Rollout is healthy
        reason: RolloutHealthy
        status: "True"
        type: Healthy
      - message: ReplicaSet "web-5ffc5b8bf4" has successfully progressed.
        reason: NewReplicaSetAvailable
        status: "True"
        type: Progressing
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      observedGeneration: "8"
      phase: Healthy
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 2
- generation: 9
  to: paused
  writes:
  - afterMilliseconds: 45
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "True"
        type: Completed
      - message: Rollout is healthy
        reason: RolloutHealthy
        status: "True"
        type: Healthy
      - message: Created new replica set "web-57d54c4c7b"
        reason: NewReplicaSetCreated
        status: "True"
        type: Progressing
      currentPodHash: 5ffc5b8bf4
      currentStepHash: 5ffbfbbd64
      observedGeneration: "8"
      phase: Healthy
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 2
  - afterMilliseconds: 50
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: ReplicaSet "web-57d54c4c7b" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      currentPodHash: 57d54c4c7b
      currentStepHash: 757f5f97b
      currentStepIndex: 0
      message: more replicas need to be updated
      observedGeneration: "10"
      phase: Progressing
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
  - afterMilliseconds: 252
    status:
      HPAReplicas: 3
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-57d54c4c7b" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      currentPodHash: 57d54c4c7b
      currentStepHash: 757f5f97b
      currentStepIndex: 0
      message: more replicas need to be updated
      observedGeneration: "10"
      phase: Progressing
      readyReplicas: 2
      replicas: 3
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
  - afterMilliseconds: 568
    status:
      HPAReplicas: 3
      availableReplicas: 3
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-57d54c4c7b" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      currentPodHash: 57d54c4c7b
      currentStepHash: 757f5f97b
      currentStepIndex: 0
      message: more replicas need to be updated
      observedGeneration: "10"
      phase: Progressing
      readyReplicas: 3
      replicas: 3
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
  - afterMilliseconds: 757
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-57d54c4c7b" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      currentPodHash: 57d54c4c7b
      currentStepHash: 757f5f97b
      currentStepIndex: 1
      message: more replicas need to be updated
      observedGeneration: "10"
      phase: Progressing
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
  - afterMilliseconds: 858
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: ReplicaSet "web-57d54c4c7b" is progressing.
        reason: ReplicaSetUpdated
        status: "True"
        type: Progressing
      controllerPause: true
      currentPodHash: 57d54c4c7b
      currentStepHash: 757f5f97b
      currentStepIndex: 1
      message: CanaryPauseStep
      observedGeneration: "10"
      pauseConditions:
      - reason: CanaryPauseStep
        startTime: "2027-01-04T18:29:56Z"
      phase: Paused
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
  - afterMilliseconds: 881
    status:
      HPAReplicas: 2
      availableReplicas: 2
      blueGreen: {}
      canary: {}
      conditions:
      - message: Rollout has minimum availability
        reason: AvailableReason
        status: "True"
        type: Available
      - message: Rollout is not healthy
        reason: RolloutHealthy
        status: "False"
        type: Healthy
      - message: RolloutCompleted
        reason: RolloutCompleted
        status: "False"
        type: Completed
      - message: Rollout is paused
        reason: RolloutPaused
        status: Unknown
        type: Progressing
      - message: Rollout is paused
        reason: RolloutPaused
        status: "True"
        type: Paused
      controllerPause: true
      currentPodHash: 57d54c4c7b
      currentStepHash: 757f5f97b
      currentStepIndex: 1
      message: CanaryPauseStep
      observedGeneration: "10"
      pauseConditions:
      - reason: CanaryPauseStep
        startTime: "2027-01-04T18:29:56Z"
      phase: Paused
      readyReplicas: 2
      replicas: 2
      selector: app=webx
      stableRS: 5ffc5b8bf4
      updatedReplicas: 1
