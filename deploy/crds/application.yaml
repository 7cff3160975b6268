# Accepts every object that the CRD of kubernetes-sigs/application accepts. If that one is installed, keep it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applications.app.k8s.io
  annotations:
    # The API server demands this of a group under k8s.io. It is the review in which the API was accepted.
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/application/pull/2
spec:
  group: app.k8s.io
  scope: Namespaced
  names:
    kind: Application
    plural: applications
    singular: application
    shortNames: [app]
    categories: [all]
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Health, type: string, jsonPath: '.metadata.annotations.kappnav\.status\.value' }
        - { name: Ready, type: string, jsonPath: .status.componentsReady }
        - { name: Owner, type: boolean, jsonPath: .spec.addOwnerRef }
        - { name: Type, type: string, jsonPath: .spec.descriptor.type }
        - { name: Version, type: string, jsonPath: .spec.descriptor.version }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: A group of objects, chosen by kind and label, whose health is reported as one.
          type: object
          properties:
            spec:
              type: object
              properties:
                componentKinds:
                  description: The kinds among which members are looked for.
                  type: array
                  items:
                    type: object
                    required: [group, kind]
                    properties:
                      group: { type: string, description: 'The API group, or "" for the core one.' }
                      kind: { type: string }
                selector:
                  description: What a member's labels must satisfy. Values ignore case. If empty, nothing matches.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties: { type: string }
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: { type: string }
                          operator: { type: string, description: "In, NotIn, Exists or DoesNotExist." }
                          values: { type: array, items: { type: string } }
                addOwnerRef:
                  description: Deleting the Application deletes its members. Needs the setting applications.ownerRefs.
                  type: boolean
                assemblyPhase:
                  description: For installers. Watchkeeper does not read it.
                  type: string
                descriptor:
                  description: For people and dashboards. Watchkeeper does not read it.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    type: { type: string }
                    version: { type: string }
                info:
                  description: For people and dashboards. Watchkeeper follows none of its references.
                  type: array
                  items: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status:
              type: object
              properties:
                observedGeneration: { type: integer, format: int64 }
                componentsReady: { type: string, description: "Direct members, as ready/total." }
                components:
                  description: The direct members in this namespace, at most 500.
                  type: array
                  items:
                    type: object
                    properties:
                      group: { type: string }
                      kind: { type: string }
                      name: { type: string }
                      link: { type: string }
                      status: { type: string, description: "Ready, InProgress or Unknown." }
                conditions:
                  description: Ready, Error and, while there is something to explain, Notice.
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: { type: string }
                      status: { type: string }
                      reason: { type: string }
                      message: { type: string }
                      lastTransitionTime: { type: string, format: date-time }
                      lastUpdateTime: { type: string, format: date-time }
