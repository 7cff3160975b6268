{{- define "watchkeeper.name" -}}
{{ ternary .Release.Name (printf "%s-watchkeeper" .Release.Name) (contains "watchkeeper" .Release.Name) | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "watchkeeper.account" -}}
{{ .Values.serviceAccount.name | default (include "watchkeeper.name" .) }}
{{- end }}

{{- define "watchkeeper.selector" -}}
app.kubernetes.io/name: watchkeeper
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "watchkeeper.labels" -}}
{{ include "watchkeeper.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The ConfigMap's data: the configuration file, and the user's own machines beside it. */}}
{{- define "watchkeeper.files" -}}
{{- $builtIn := (include "watchkeeper.rights" . | fromYaml).allNamespaces | keys | sortAlpha }}
{{- $choice := printf "Choose from %s, or give ./FILE for a key of files." (join ", " $builtIn) }}
{{- if not (and .Values.machines (kindIs "slice" .Values.machines)) }}
  {{- fail (printf "Set machines to a list, as in --set 'machines={routemap}'. %s" $choice) }}
{{- end }}
{{- range .Values.machines }}
  {{- if not (or (has . $builtIn) (hasKey $.Values.files (trimPrefix "./" .))) }}
    {{- fail (printf "There is no machine %q. %s" . $choice) }}
  {{- end }}
{{- end }}
{{- if not (kindIs "slice" (.Values.namespaces | default list)) }}
  {{- fail "Set namespaces to a list, as in --set 'namespaces={shop}'." }}
{{- end }}
{{- range list "machines" "namespaces" }}
  {{- if hasKey $.Values.config . }}
    {{- fail (printf "Set %s, not config.%s: the roles depend on it." . .) }}
  {{- end }}
{{- end }}
{{- $config := merge (dict "machines" .Values.machines) .Values.config }}
{{- with .Values.namespaces }}{{ $_ := set $config "namespaces" (toStrings .) }}{{ end }}
{{- merge (dict "config.yaml" (toYaml $config)) .Values.files | toYaml }}
{{- end }}

{{/* Binds the account to a role, in a namespace or with "CLUSTER" everywhere. With rules, it makes the role too. */}}
{{- define "watchkeeper.grant" -}}
{{- $kind := eq .place "CLUSTER" | ternary "ClusterRole" "Role" }}
{{- $name := printf "watchkeeper:%s:%s:%s" .root.Release.Namespace .root.Release.Name .purpose }}
{{- $metadata := dict "name" $name "labels" (include "watchkeeper.labels" .root | fromYaml) }}
{{- if ne .place "CLUSTER" }}{{ $_ := set $metadata "namespace" .place }}{{ end }}
{{- if .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ empty .rules | ternary "ClusterRole" $kind }}
  name: {{ .existing | default $name | quote }}
subjects:
  - kind: ServiceAccount
    namespace: {{ .root.Release.Namespace | quote }}
    name: {{ include "watchkeeper.account" .root | quote }}
{{- end }}
