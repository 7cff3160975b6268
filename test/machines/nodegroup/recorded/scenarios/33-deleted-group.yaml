about: A stored entry whose group is really gone is removed.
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
stored:
  - cloudInstances:
      zones:
        - a
        - b
        - c
      minPerZone: 1
      maxPerZone: 3
      classReference:
        kind: AWSInstanceClass
        name: std
    cri:
      type: Containerd
    instanceClass:
      instanceType: t3a.xlarge
    kubernetesVersion: '1.21'
    manualRolloutID: ''
    name: worker
    nodeType: CloudEphemeral
    updateEpoch: '1234495627'
objects:
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: metal
    spec:
      nodeType: Static
expected:
  nodeGroups:
    - name: metal
      nodeType: Static
      manualRolloutID: ''
      static:
        internalNetworkCIDRs:
          - 172.18.200.0/24
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234581568'
  statusErrors:
    metal: ''
  nodeGroupInfo:
    metal: Containerd
