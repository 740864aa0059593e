- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 35
    status:
      binding:
        name: web
      conditions:
      - message: secret synced
        reason: SecretSynced
        status: "True"
        type: Ready
      refreshTime: "2027-01-04T22:19:37Z"
      syncedResourceVersion: 1-cd4427ff640d047c412471f4cfc2d5819f575cc4317e5010091696af
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 14
    status:
      binding:
        name: web
      conditions:
      - message: secret synced
        reason: SecretSynced
        status: "True"
        type: Ready
      refreshTime: "2027-01-04T22:19:38Z"
      syncedResourceVersion: 2-f39a4f3c23b379b92b79044eb56eee697ad673e60650a5dd8238626d
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 9
    status:
      binding:
        name: web
      conditions:
      - message: could not get secret data from provider
        reason: SecretSyncedError
        status: "False"
        type: Ready
      refreshTime: "2027-01-04T22:19:38Z"
      syncedResourceVersion: 2-f39a4f3c23b379b92b79044eb56eee697ad673e60650a5dd8238626d
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 8
    status:
      binding:
        name: web
      conditions:
      - message: secret synced
        reason: SecretSynced
        status: "True"
        type: Ready
      refreshTime: "2027-01-04T22:19:57Z"
      syncedResourceVersion: 4-f39a4f3c23b379b92b79044eb56eee697ad673e60650a5dd8238626d
