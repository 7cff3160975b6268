about: A zones value that is not JSON is one zone; foreign MachineDeployments are ignored.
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
  - apiVersion: deckhouse.io/v1
    kind: AWSInstanceClass
    metadata:
      name: std
    spec:
      instanceType: t3a.xlarge
  - apiVersion: v1
    kind: Secret
    metadata:
      name: d8-node-manager-cloud-provider
      namespace: kube-system
    data:
      instanceClassKind: QVdTSW5zdGFuY2VDbGFzcw==
      zones: bm92YQ==
  - apiVersion: machine.sapcloud.io/v1alpha1
    kind: MachineDeployment
    metadata:
      name: other
      namespace: d8-cloud-instance-manager
      labels:
        heritage: helm
      annotations:
        zone: z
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
        zones:
          - nova
      instanceClass:
        instanceType: t3a.xlarge
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234582027'
  statusErrors:
    worker: ''
  nodeGroupInfo:
    worker: Containerd
