# One line for each finished request. Watches and Leases are not counted as work.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  - { level: None, verbs: [watch] }
  - { level: None, resources: [{ group: coordination.k8s.io }] }
  - { level: Metadata, users: [admin] }
