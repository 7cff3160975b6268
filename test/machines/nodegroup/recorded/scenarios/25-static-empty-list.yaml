about: A static value with an empty list is still copied, to Static groups only.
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
        internalNetworkCIDRs: []
objects:
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: metal
    spec:
      nodeType: Static
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: vm
    spec:
      nodeType: CloudStatic
expected:
  nodeGroups:
    - name: metal
      nodeType: Static
      manualRolloutID: ''
      static:
        internalNetworkCIDRs: []
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234581568'
    - name: vm
      nodeType: CloudStatic
      manualRolloutID: ''
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234574152'
  statusErrors:
    metal: ''
    vm: ''
  nodeGroupInfo:
    metal: Containerd
    vm: Containerd
