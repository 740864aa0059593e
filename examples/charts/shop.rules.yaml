# The examples' rule, for `chartwave plan --rules`.
- match: {kind: Deployment}
  dependsOn: [{subchart: database}]
