apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: canaries.examples.watchkeeper.dev
spec:
  group: examples.watchkeeper.dev
  scope: Namespaced
  names: { kind: Canary, plural: canaries }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
      additionalPrinterColumns:
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
        - { name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message' }
