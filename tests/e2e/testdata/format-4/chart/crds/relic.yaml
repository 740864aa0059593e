apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: relics.format-4.example.com}
spec:
  group: format-4.example.com
  scope: Namespaced
  names: {kind: Relic, plural: relics}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
