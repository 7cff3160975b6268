apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "watchkeeper.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "watchkeeper.selector" . | nindent 6 }}
