apiVersion: v1
kind: Service
metadata:
  name: {{ include "watchkeeper.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # A replica that is not ready is the one whose metrics matter most.
  publishNotReadyAddresses: true
  selector: {{- include "watchkeeper.selector" . | nindent 4 }}
  ports:
    - { name: metrics, port: {{ .Values.probes.port }}, targetPort: metrics }
