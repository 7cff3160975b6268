# Schemaless stand-ins for Deckhouse's kinds, for the demo and tests. Do not install them where Deckhouse is.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodegroups.deckhouse.io
spec:
  group: deckhouse.io
  scope: Cluster
  names: { kind: NodeGroup, plural: nodegroups }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Type, type: string, jsonPath: .spec.nodeType }
        - { name: Error, type: string, jsonPath: .status.error }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awsinstanceclasses.deckhouse.io
spec:
  group: deckhouse.io
  scope: Cluster
  names: { kind: AWSInstanceClass, plural: awsinstanceclasses }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: yandexinstanceclasses.deckhouse.io
spec:
  group: deckhouse.io
  scope: Cluster
  names: { kind: YandexInstanceClass, plural: yandexinstanceclasses }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: instancetypescatalogs.deckhouse.io
spec:
  group: deckhouse.io
  scope: Cluster
  names: { kind: InstanceTypesCatalog, plural: instancetypescatalogs }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinedeployments.machine.sapcloud.io
spec:
  group: machine.sapcloud.io
  scope: Namespaced
  names: { kind: MachineDeployment, plural: machinedeployments }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
