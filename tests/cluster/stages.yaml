# KWOK plays the kubelet by these stages. Annotations on a pod steer them:
#   sim/start: 2s                    how long it takes to become ready
#   sim/run: 3s, sim/exit: "1"       how long a pod that does not restart runs, and its exit code
#   sim/error: ImagePullBackOff      the error that it stays in; an image with the tag "missing" has this one.
#                                    Also CreateContainerConfigError, FailedMount, Unhealthy, CrashLoopBackOff and OOMKilled.
#                                    tests/e2e/kubelet_test.go holds them against a real kubelet.
#   sim/crash: 2s                    how long it stays ready before it falls into a crash loop
#   sim/log: text                    its log
#   sim/needs, sim/stop              see actors.go
# KWOK addresses a pod by name. The UID in each patch keeps a late one off a new pod of that name.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - {key: '.status.conditions.[] | select(.type == "Ready") | .status', operator: NotIn, values: ["True"]}
  next:
    statusTemplate: |
      conditions:
        - {type: Ready, status: "True", reason: Simulated, lastHeartbeatTime: {{ Now | Quote }}, lastTransitionTime: {{ Now | Quote }} }
      addresses: [{type: InternalIP, address: 127.0.0.1}]
      daemonEndpoints: {kubeletEndpoint: {Port: KUBELET_PORT}}
      capacity: &room {cpu: 1k, memory: 10Ti, ephemeral-storage: 10Ti, pods: 10k}
      allocatable: *room
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Pending]}
      - {key: '.metadata.annotations["sim/error"]', operator: DoesNotExist}
      - {key: '.spec.containers[0].image | endswith(":missing")', operator: In, values: ["false"]}
      - {key: '.metadata.annotations["sim/needs"]', operator: DoesNotExist}
  delay:
    durationMilliseconds: 0
    durationFrom: {expressionFrom: '.metadata.annotations["sim/start"]'}
  steps:
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            phase: Running
            startTime: {{ Now | Quote }}
            podIP: {{ PodIPWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace | Quote }}
            conditions:
              - {type: Initialized, status: "True", lastTransitionTime: {{ Now | Quote }} }
              - {type: ContainersReady, status: "True", lastTransitionTime: {{ Now | Quote }} }
              - {type: Ready, status: "True", lastTransitionTime: {{ Now | Quote }} }
            containerStatuses:
            {{- range .spec.containers }}
              - {name: {{ .name | Quote }}, image: {{ .image | Quote }}, ready: true, restartCount: 0, state: {running: {startedAt: {{ Now | Quote }} } } }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-bad-image}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.startTime, operator: DoesNotExist}
      - {key: '.metadata.annotations["sim/error"] // (.spec.containers[0].image | select(endswith(":missing")) | "ImagePullBackOff")', operator: In, values: [ImagePullBackOff]}
  steps:
    - event: {type: Warning, reason: Failed, message: "Error: ImagePullBackOff"}
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            phase: Pending
            startTime: {{ Now | Quote }}
            conditions: [{type: Initialized, status: "True"}, {type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 0
                state: {waiting: {reason: ImagePullBackOff, message: Back-off pulling image} }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-bad-config}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.startTime, operator: DoesNotExist}
      - {key: '.metadata.annotations["sim/error"]', operator: In, values: [CreateContainerConfigError]}
  steps:
    - event: {type: Warning, reason: Failed, message: 'Error: secret "absent" not found'}
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            phase: Pending
            startTime: {{ Now | Quote }}
            conditions: [{type: Initialized, status: "True"}, {type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 0
                state: {waiting: {reason: CreateContainerConfigError, message: 'secret "absent" not found'} }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-bad-mount}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.startTime, operator: DoesNotExist}
      - {key: '.metadata.annotations["sim/error"]', operator: In, values: [FailedMount]}
  steps:
    - event: {type: Warning, reason: FailedMount, message: 'MountVolume.SetUp failed for volume "v" : secret "absent" not found'}
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            phase: Pending
            startTime: {{ Now | Quote }}
            conditions: [{type: Initialized, status: "True"}, {type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 0
                state: {waiting: {reason: ContainerCreating} }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-bad-probe}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.startTime, operator: DoesNotExist}
      - {key: '.metadata.annotations["sim/error"]', operator: In, values: [Unhealthy]}
  steps:
    - event: {type: Warning, reason: Unhealthy, message: "Readiness probe failed: HTTP probe failed with statuscode: 404"}
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            phase: Running
            startTime: {{ Now | Quote }}
            conditions: [{type: Initialized, status: "True"}, {type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 0
                state: {running: {startedAt: {{ Now | Quote }} } }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-crash-loop}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.startTime, operator: DoesNotExist}
      - {key: '.metadata.annotations["sim/error"]', operator: In, values: [CrashLoopBackOff]}
  steps:
    - event: {type: Warning, reason: BackOff, message: Back-off restarting failed container}
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            phase: Running
            startTime: {{ Now | Quote }}
            conditions: [{type: Initialized, status: "True"}, {type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 1
                state: {waiting: {reason: CrashLoopBackOff, message: back-off 10s restarting failed container} }
                lastState: {terminated: {exitCode: 7, reason: Error} }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-out-of-memory}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.startTime, operator: DoesNotExist}
      - {key: '.metadata.annotations["sim/error"]', operator: In, values: [OOMKilled]}
  steps:
    - event: {type: Warning, reason: BackOff, message: Back-off restarting failed container}
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            phase: Running
            startTime: {{ Now | Quote }}
            conditions: [{type: Initialized, status: "True"}, {type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 1
                state: {running: {startedAt: {{ Now | Quote }} } }
                lastState: {terminated: {exitCode: 137, reason: OOMKilled} }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-exit}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: .spec.restartPolicy, operator: In, values: [Never, OnFailure]}
      - {key: '.metadata.annotations["sim/error"]', operator: DoesNotExist}
  delay:
    durationMilliseconds: 0
    durationFrom: {expressionFrom: '.metadata.annotations["sim/run"]'}
  steps:
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            {{- $code := "0" }}
            {{- with .metadata.annotations }}{{ with index . "sim/exit" }}{{ $code = . }}{{ end }}{{ end }}
            phase: {{ if eq $code "0" }}Succeeded{{ else }}Failed{{ end }}
            conditions: [{type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 0
                state: {terminated: {exitCode: {{ $code }}, reason: {{ if eq $code "0" }}Completed{{ else }}Error{{ end }}, finishedAt: {{ Now | Quote }} } }
            {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-crash}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: '.status.conditions.[] | select(.type == "Ready") | .status', operator: In, values: ["True"]}
      - {key: '.metadata.annotations["sim/crash"]', operator: Exists}
  delay:
    durationMilliseconds: 0
    durationFrom: {expressionFrom: '.metadata.annotations["sim/crash"]'}
  steps:
    - patch:
        subresource: status
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }} }
          status:
            conditions: [{type: ContainersReady, status: "False"}, {type: Ready, status: "False"}]
            containerStatuses:
            {{- range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                ready: false
                restartCount: 1
                state: {waiting: {reason: CrashLoopBackOff, message: back-off 10s restarting failed container} }
                lastState: {terminated: {exitCode: 7, reason: Error} }
            {{- end }}
