{{- $objects := dict -}}{{- include "objects" (list $objects .Values.manifest) -}}
{{- $jobs := list -}}
{{- range $objects.list -}}
  {{- if and (eq .kind "Job") (include "hook" .) -}}
    {{- $metadata := dict "name" .metadata.name "namespace" (.metadata.namespace | default "cloudpilot") -}}
    {{- $jobs = append $jobs (dict "apiVersion" .apiVersion "kind" .kind "metadata" $metadata) -}}
  {{- end -}}
{{- end -}}
{{- if $jobs -}}
{{ dict "apiVersion" "v1" "kind" "List" "items" $jobs | toJson }}
{{- end -}}
