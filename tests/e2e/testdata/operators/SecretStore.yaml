- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 5
    status:
      capabilities: ReadWrite
      conditions:
      - message: store validated
        reason: Valid
        status: "True"
        type: Ready
- generation: 2
  to: ""
  writes: null
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 13
    status:
      capabilities: ReadWrite
      conditions:
      - message: unable to create client
        reason: InvalidProviderConfig
        status: "False"
        type: Ready
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 2
    status:
      capabilities: ReadWrite
      conditions:
      - message: store validated
        reason: Valid
        status: "True"
        type: Ready
