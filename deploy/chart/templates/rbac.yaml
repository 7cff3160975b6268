{{- if .Values.rbac.create }}
{{- $managed := .Values.namespaces | default (list "CLUSTER") | toStrings | uniq }}
{{- $rights := get (include "watchkeeper.rights" . | fromYaml) (empty .Values.namespaces | ternary "allNamespaces" "someNamespaces") }}
{{- $aliases := dict "CLUSTER" (list "CLUSTER") "OWN" (list .Release.Namespace) "MANAGED" $managed }}

{{- range $machine, $places := $rights }}
{{- if has $machine $.Values.machines }}
  {{- /* Two places may turn out to be one namespace, which gets one Role. */}}
  {{- $merged := dict }}
  {{- range $place, $rules := $places }}
    {{- /* Another program's namespace may not exist. `helm template` cannot tell, and finds no kube-system either. */}}
    {{- $absent := and (not (hasKey $aliases $place)) (lookup "v1" "Namespace" "" "kube-system") (not (lookup "v1" "Namespace" "" $place)) }}
    {{- if not $absent }}
      {{- range get $aliases $place | default (list $place) }}
        {{- $_ := set $merged . (concat (get $merged . | default list) $rules) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- range $place, $rules := $merged }}
    {{- include "watchkeeper.grant" (dict "root" $ "purpose" $machine "place" $place "rules" $rules) }}
  {{- end }}
{{- end }}
{{- end }}

{{- range $place := $managed }}
  {{- with $.Values.rbac.extraRules }}
    {{- include "watchkeeper.grant" (dict "root" $ "purpose" "extra" "place" $place "rules" .) }}
  {{- end }}
  {{- range $.Values.rbac.extraClusterRoles }}
    {{- include "watchkeeper.grant" (dict "root" $ "purpose" (print "extra:" .) "place" $place "existing" .) }}
  {{- end }}
{{- end }}
{{- end }}
