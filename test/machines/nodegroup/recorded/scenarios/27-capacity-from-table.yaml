about: Capacity from the built-in table, only when min is 0 and max is above 0.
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
      name: burst
    spec:
      nodeType: CloudEphemeral
      cloudInstances:
        minPerZone: 0
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: std
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: 'off'
    spec:
      nodeType: CloudEphemeral
      cloudInstances:
        minPerZone: 0
        maxPerZone: 0
        classReference:
          kind: AWSInstanceClass
          name: odd
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: steady
    spec:
      nodeType: CloudEphemeral
      cloudInstances:
        minPerZone: 1
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: odd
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
  nodeGroups:
    - name: burst
      nodeType: CloudEphemeral
      manualRolloutID: ''
      cloudInstances:
        minPerZone: 0
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: std
        zones:
          - a
          - b
          - c
      nodeCapacity:
        cpu: '4'
        memory: 16Gi
      instanceClass:
        instanceType: t3a.xlarge
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234578453'
    - name: 'off'
      nodeType: CloudEphemeral
      manualRolloutID: ''
      cloudInstances:
        minPerZone: 0
        maxPerZone: 0
        classReference:
          kind: AWSInstanceClass
          name: odd
        zones:
          - a
          - b
          - c
      instanceClass:
        instanceType: custom
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234581670'
    - name: steady
      nodeType: CloudEphemeral
      manualRolloutID: ''
      cloudInstances:
        minPerZone: 1
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: odd
        zones:
          - a
          - b
          - c
      instanceClass:
        instanceType: custom
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234580359'
  statusErrors:
    burst: ''
    'off': ''
    steady: ''
  nodeGroupInfo:
    burst: Containerd
    'off': Containerd
    steady: Containerd
