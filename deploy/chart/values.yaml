# Required: built-in machines, or keys of `files` written as ./mine.ts.
machines: []
# The managed namespaces. Empty is all.
namespaces: []
# The rest of the daemon's configuration file, such as logLevel or a machine's section.
config: {}
# Your own machines, by file name: --set-file 'files.mine\.ts=mine.ts'
files: {}
env: []

image:
  # Required: where you pushed the image that deploy/Dockerfile builds.
  repository: ""
  # Empty is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One leads. The others observe, ready to take over.
replicas: 2

serviceAccount:
  create: true
  # Empty is the name of the StatefulSet.
  name: ""
  annotations: {}

rbac:
  # What the built-in machines need with their default settings. For other settings, and for your own
  # machines, apply what `watchkeeper rbac` prints.
  create: true
  # More rules, and ClusterRoles that already exist. Both are granted in the managed namespaces.
  extraRules: []
  extraClusterRoles: []

# A volume for each replica's state file. Without one, history ends with the pod.
persistence:
  enabled: true
  size: 1Gi
  storageClass: ""

# Serves /healthz, /readyz and /metrics. For IPv6 pods, set host to "[::]".
probes:
  host: 0.0.0.0
  port: 8080

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  # Otherwise each mount would open the state file to the group.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Empty prefers a different node for each replica.
affinity: {}
