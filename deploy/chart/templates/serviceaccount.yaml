{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "watchkeeper.account" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
{{- end }}
