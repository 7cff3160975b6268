about: Every copied section, zero and false values kept, spec.update left out.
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
        zones:
          - c
          - a
        priority: 0
        maxSurgePerZone: 0
        maxUnavailablePerZone: 1
        standby: 20%
        standbyHolder:
          overprovisioningRate: 50
          notHeldResources:
            cpu: 100m
            memory: 1Gi
      cri:
        type: Containerd
        containerd:
          maxConcurrentDownloads: 5
      nodeTemplate:
        labels:
          tier: 'on'
        annotations:
          note: '1e3'
        taints:
          - key: dedicated
            value: batch
            effect: NoSchedule
      chaos:
        mode: DrainAndDelete
        period: 24h
      operatingSystem:
        manageKernel: false
      disruptions:
        approvalMode: Automatic
        automatic:
          drainBeforeApproval: false
          windows:
            - from: '8:00'
              to: '10:00'
              days:
                - Mon
      kubelet:
        maxPods: 200
        rootDir: /data/kubelet
        containerLogMaxSize: 50Mi
        containerLogMaxFiles: 4
      update:
        maxConcurrent: 25%
  - apiVersion: deckhouse.io/v1
    kind: AWSInstanceClass
    metadata:
      name: std
    spec:
      instanceType: m5.large
      spot: false
      ami: ''
      additionalTags: {}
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
    - name: worker
      nodeType: CloudEphemeral
      manualRolloutID: ''
      cri:
        type: Containerd
        containerd:
          maxConcurrentDownloads: 5
      cloudInstances:
        minPerZone: 1
        maxPerZone: 3
        classReference:
          kind: AWSInstanceClass
          name: std
        zones:
          - c
          - a
        priority: 0
        maxSurgePerZone: 0
        maxUnavailablePerZone: 1
        standby: 20%
        standbyHolder:
          overprovisioningRate: 50
          notHeldResources:
            cpu: 100m
            memory: 1Gi
      nodeTemplate:
        labels:
          tier: 'on'
        annotations:
          note: '1e3'
        taints:
          - key: dedicated
            value: batch
            effect: NoSchedule
      chaos:
        mode: DrainAndDelete
        period: 24h
      operatingSystem:
        manageKernel: false
      disruptions:
        approvalMode: Automatic
        automatic:
          drainBeforeApproval: false
          windows:
            - from: '8:00'
              to: '10:00'
              days:
                - Mon
      kubelet:
        maxPods: 200
        rootDir: /data/kubelet
        containerLogMaxSize: 50Mi
        containerLogMaxFiles: 4
      instanceClass:
        instanceType: m5.large
        spot: false
        ami: ''
        additionalTags: {}
      kubernetesVersion: '1.21'
      updateEpoch: '1234582027'
  statusErrors:
    worker: ''
  nodeGroupInfo:
    worker: Containerd
