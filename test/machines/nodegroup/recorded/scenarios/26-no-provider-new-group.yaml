about: 'No provider, nothing stored, no machines: checks are skipped.'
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
      name: worker
    spec:
      nodeType: CloudEphemeral
      cloudInstances:
        minPerZone: 1
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: std
expected:
  nodeGroups:
    - name: worker
      nodeType: CloudEphemeral
      manualRolloutID: ''
      cloudInstances:
        minPerZone: 1
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: std
        zones: null
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234582027'
  statusErrors:
    worker: ''
  nodeGroupInfo:
    worker: Containerd
