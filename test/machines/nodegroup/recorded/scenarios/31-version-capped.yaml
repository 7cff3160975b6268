about: The oldest API server caps the target; minors compare as numbers.
basis: recorded
now: 1234567890
values:
  global:
    discovery:
      kubernetesVersion: 1.9.11
      kubernetesVersions:
        - v1.10.2
        - 1.9.11+build.1
      clusterUUID: aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
    clusterConfiguration:
      kubernetesVersion: '1.11'
  nodeManager:
    internal:
      static:
        internalNetworkCIDRs:
          - 172.18.200.0/24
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
      kubernetesVersion: '1.9'
      cri:
        type: Docker
      updateEpoch: '1234581568'
  statusErrors:
    metal: ''
  nodeGroupInfo:
    metal: Docker
