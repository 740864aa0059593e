- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 6
    status:
      parents:
      - conditions:
        - lastTransitionTime: "2027-01-04T22:19:37Z"
          message: ""
          observedGeneration: 1
          reason: Accepted
          status: "True"
          type: Accepted
        - lastTransitionTime: "2027-01-04T22:19:37Z"
          message: ""
          observedGeneration: 1
          reason: ResolvedRefs
          status: "True"
          type: ResolvedRefs
        controllerName: traefik.io/gateway-controller
        parentRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 18
    status:
      parents:
      - conditions:
        - lastTransitionTime: "2027-01-04T22:19:38Z"
          message: ""
          observedGeneration: 2
          reason: Accepted
          status: "True"
          type: Accepted
        - lastTransitionTime: "2027-01-04T22:19:38Z"
          message: ""
          observedGeneration: 2
          reason: ResolvedRefs
          status: "True"
          type: ResolvedRefs
        controllerName: traefik.io/gateway-controller
        parentRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 5
    status:
      parents:
      - conditions:
        - lastTransitionTime: "2027-01-04T22:19:39Z"
          message: ""
          observedGeneration: 3
          reason: Accepted
          status: "True"
          type: Accepted
        - lastTransitionTime: "2027-01-04T22:19:39Z"
          message: 'Cannot load HTTPBackendRef lab/absent: getting service: service
            "absent" not found'
          observedGeneration: 3
          reason: BackendNotFound
          status: "False"
          type: ResolvedRefs
        controllerName: traefik.io/gateway-controller
        parentRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 4
    status:
      parents:
      - conditions:
        - lastTransitionTime: "2027-01-04T22:19:57Z"
          message: ""
          observedGeneration: 4
          reason: Accepted
          status: "True"
          type: Accepted
        - lastTransitionTime: "2027-01-04T22:19:57Z"
          message: ""
          observedGeneration: 4
          reason: ResolvedRefs
          status: "True"
          type: ResolvedRefs
        controllerName: traefik.io/gateway-controller
        parentRef:
          group: gateway.networking.k8s.io
          kind: Gateway
          name: edge
