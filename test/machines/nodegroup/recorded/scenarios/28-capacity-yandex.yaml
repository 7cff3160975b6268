about: Capacity from cores and memory.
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
          kind: YandexInstanceClass
          name: std
  - apiVersion: deckhouse.io/v1
    kind: YandexInstanceClass
    metadata:
      name: std
    spec:
      cores: 2
      memory: 1536
      networkType: Standard
  - apiVersion: v1
    kind: Secret
    metadata:
      name: d8-node-manager-cloud-provider
      namespace: kube-system
    data:
      instanceClassKind: WWFuZGV4SW5zdGFuY2VDbGFzcw==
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
          kind: YandexInstanceClass
          name: std
        zones:
          - a
          - b
          - c
      nodeCapacity:
        cpu: '2'
        memory: 1536Mi
      instanceClass:
        cores: 2
        memory: 1536
        networkType: Standard
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234578453'
  statusErrors:
    burst: ''
  nodeGroupInfo:
    burst: Containerd
