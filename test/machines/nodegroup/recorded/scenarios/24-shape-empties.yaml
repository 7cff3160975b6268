about: Empty sections vanish; labels, days and zones become null; empty pointers stay.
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
      static: {}
objects:
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: a
    spec:
      nodeType: Static
      chaos: {}
      operatingSystem: {}
      nodeTemplate: {}
      cri:
        type: Docker
        docker: {}
      disruptions:
        approvalMode: Automatic
        automatic:
          windows: []
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: b
    spec:
      nodeType: Static
      nodeTemplate:
        annotations: {}
        taints:
          - key: dedicated
            value: ''
      disruptions:
        approvalMode: RollingUpdate
        rollingUpdate:
          windows:
            - from: '01:00'
              to: '02:00'
  - apiVersion: deckhouse.io/v1
    kind: NodeGroup
    metadata:
      name: c
    spec:
      nodeType: CloudStatic
      nodeTemplate:
        labels: {}
        taints: []
      cloudInstances:
        minPerZone: 0
        maxPerZone: 1
        standby: 0
        standbyHolder:
          notHeldResources:
            cpu: 0
        classReference:
          kind: AWSInstanceClass
          name: none
expected:
  nodeGroups:
    - name: a
      nodeType: Static
      manualRolloutID: ''
      cri:
        type: Docker
        docker: {}
      disruptions:
        approvalMode: Automatic
      kubernetesVersion: '1.21'
      updateEpoch: '1234570592'
    - name: b
      nodeType: Static
      manualRolloutID: ''
      nodeTemplate:
        taints:
          - key: dedicated
            effect: ''
        labels: null
      disruptions:
        approvalMode: RollingUpdate
        rollingUpdate:
          windows:
            - from: '01:00'
              to: '02:00'
              days: null
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234578425'
    - name: c
      nodeType: CloudStatic
      manualRolloutID: ''
      cloudInstances:
        minPerZone: 0
        maxPerZone: 1
        standby: 0
        classReference:
          kind: AWSInstanceClass
          name: none
        zones: null
      nodeTemplate:
        labels: {}
      kubernetesVersion: '1.21'
      cri:
        type: Containerd
      updateEpoch: '1234575814'
  statusErrors:
    a: ''
    b: ''
    c: ''
  nodeGroupInfo:
    a: Docker
    b: Containerd
    c: Containerd
