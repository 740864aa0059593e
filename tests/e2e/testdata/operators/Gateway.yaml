- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 0
    status:
      conditions:
      - message: Waiting for controller
        reason: Pending
        status: Unknown
        type: Accepted
      - message: Waiting for controller
        reason: Pending
        status: Unknown
        type: Programmed
  - afterMilliseconds: 10
    status:
      addresses:
      - type: IPAddress
        value: 127.0.0.1
      conditions:
      - message: Gateway successfully scheduled
        observedGeneration: 1
        reason: Accepted
        status: "True"
        type: Accepted
      - message: Gateway successfully scheduled
        observedGeneration: 1
        reason: Programmed
        status: "True"
        type: Programmed
      listeners:
      - attachedRoutes: 0
        conditions:
        - lastTransitionTime: "2027-01-04T22:19:37Z"
          message: No error found
          observedGeneration: 1
          reason: Accepted
          status: "True"
          type: Accepted
        - lastTransitionTime: "2027-01-04T22:19:37Z"
          message: No error found
          observedGeneration: 1
          reason: ResolvedRefs
          status: "True"
          type: ResolvedRefs
        - lastTransitionTime: "2027-01-04T22:19:37Z"
          message: No error found
          observedGeneration: 1
          reason: Programmed
          status: "True"
          type: Programmed
        name: web
        supportedKinds:
        - group: gateway.networking.k8s.io
          kind: HTTPRoute
        - group: gateway.networking.k8s.io
          kind: GRPCRoute
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 0
    status:
      addresses:
      - type: IPAddress
        value: 127.0.0.1
      conditions:
      - message: Gateway successfully scheduled
        observedGeneration: 2
        reason: Accepted
        status: "True"
        type: Accepted
      - message: Gateway successfully scheduled
        observedGeneration: 2
        reason: Programmed
        status: "True"
        type: Programmed
      listeners:
      - attachedRoutes: 0
        conditions:
        - lastTransitionTime: "2027-01-04T22:19:38Z"
          message: No error found
          observedGeneration: 2
          reason: Accepted
          status: "True"
          type: Accepted
        - lastTransitionTime: "2027-01-04T22:19:38Z"
          message: No error found
          observedGeneration: 2
          reason: ResolvedRefs
          status: "True"
          type: ResolvedRefs
        - lastTransitionTime: "2027-01-04T22:19:38Z"
          message: No error found
          observedGeneration: 2
          reason: Programmed
          status: "True"
          type: Programmed
        name: web
        supportedKinds:
        - group: gateway.networking.k8s.io
          kind: HTTPRoute
        - group: gateway.networking.k8s.io
          kind: GRPCRoute
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 5
    status:
      addresses:
      - type: IPAddress
        value: 127.0.0.1
      conditions:
      - message: All Listeners must be valid
        observedGeneration: 3
        reason: ListenersNotValid
        status: "False"
        type: Accepted
      listeners:
      - attachedRoutes: 0
        conditions:
        - lastTransitionTime: "2027-01-04T22:19:39Z"
          message: 'Cannot find entryPoint for Gateway: no matching entryPoint for
            port 9 and protocol "HTTP"'
          observedGeneration: 3
          reason: PortUnavailable
          status: "False"
          type: Accepted
        name: web
        supportedKinds: []
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 5
    status:
      addresses:
      - type: IPAddress
        value: 127.0.0.1
      conditions:
      - message: Gateway successfully scheduled
        observedGeneration: 4
        reason: Accepted
        status: "True"
        type: Accepted
      - message: Gateway successfully scheduled
        observedGeneration: 4
        reason: Programmed
        status: "True"
        type: Programmed
      listeners:
      - attachedRoutes: 0
        conditions:
        - lastTransitionTime: "2027-01-04T22:19:57Z"
          message: No error found
          observedGeneration: 4
          reason: Accepted
          status: "True"
          type: Accepted
        - lastTransitionTime: "2027-01-04T22:19:57Z"
          message: No error found
          observedGeneration: 4
          reason: ResolvedRefs
          status: "True"
          type: ResolvedRefs
        - lastTransitionTime: "2027-01-04T22:19:57Z"
          message: No error found
          observedGeneration: 4
          reason: Programmed
          status: "True"
          type: Programmed
        name: web
        supportedKinds:
        - group: gateway.networking.k8s.io
          kind: HTTPRoute
        - group: gateway.networking.k8s.io
          kind: GRPCRoute
