apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "watchkeeper.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
data: {{- include "watchkeeper.files" . | nindent 2 }}
