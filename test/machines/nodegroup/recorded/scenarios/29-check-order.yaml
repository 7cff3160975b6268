about: 'The first failing check names the error: class, then capacity, then zones.'
basis: recorded
now: 1234567890
values:
  global:
    discovery:
      kubernetesVersion: 1.21.5
      kubernetesVersions:
        - 1.21.5
      clusterUUID: aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
  nodeManager:
    internal:
      static:
        internalNetworkCIDRs:
          - 172.18.200.0/24
objects:
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: one
    spec:
      nodeType: CloudEphemeral
      cloudInstances:
        minPerZone: 0
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: absent
        zones:
          - x
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: two
    spec:
      nodeType: CloudEphemeral
      cloudInstances:
        minPerZone: 0
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: odd
        zones:
          - x
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: three
    spec:
      nodeType: CloudEphemeral
      cloudInstances:
        minPerZone: 1
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: std
        zones:
          - 'y'
          - a
          - x
  - apiVersion: deckhouse.io/v1
    kind: AWSInstanceClass
    metadata:
      name: std
    spec:
      instanceType: t3a.xlarge
  - apiVersion: deckhouse.io/v1
    kind: AWSInstanceClass
    metadata:
      name: odd
    spec:
      instanceType: custom
  - apiVersion: v1
    kind: Secret
    metadata:
      name: d8-node-manager-cloud-provider
      namespace: kube-system
    data:
      instanceClassKind: QVdTSW5zdGFuY2VDbGFzcw==
      zones: WyJhIiwiYiIsImMiXQ==
expected:
  nodeGroups: []
  statusErrors:
    one: 'Wrong classReference: There is no valid instance class absent of type AWSInstanceClass.'
    three: 'unknown cloudInstances.zones: [y x]'
    two: AWSInstanceClass capacity is not set and instance type could not be found in the built-it types. ScaleFromZero would not work until you set a capacity spec into the AWSInstanceClass/odd
  nodeGroupInfo: {}
