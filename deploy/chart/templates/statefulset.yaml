apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "watchkeeper.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "watchkeeper.name" . }}
  replicas: {{ .Values.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "watchkeeper.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "watchkeeper.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- /* The configuration is read once, so a change to it must restart the pods. */}}
      {{- $annotations := dict "watchkeeper.dev/config" (include "watchkeeper.files" . | sha256sum) "prometheus.io/scrape" "true" "prometheus.io/port" (toString .Values.probes.port) }}
      annotations: {{- mergeOverwrite $annotations .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "watchkeeper.account" . | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity:
        {{- with .Values.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "watchkeeper.selector" . | nindent 20 }}
        {{- end }}
      containers:
        - name: watchkeeper
          {{- $repository := required "Set image.repository to where you pushed the image that deploy/Dockerfile builds." .Values.image.repository }}
          image: {{ printf "%s:%v" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          # The inspector stays on loopback, for kubectl port-forward.
          args:
            - run
            - --config=/etc/watchkeeper/config.yaml
            - --state=/state/watchkeeper.db
            - {{ printf "--probes=%s:%v" .Values.probes.host .Values.probes.port | quote }}
          env:
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: metrics, containerPort: {{ .Values.probes.port }} }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/watchkeeper, readOnly: true }
            - { name: state, mountPath: /state }
      volumes:
        - name: config
          configMap:
            name: {{ include "watchkeeper.name" . }}
        {{- if not .Values.persistence.enabled }}
        - name: state
          emptyDir: {}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
  {{- end }}
