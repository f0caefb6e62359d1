{{- /* What the server-side dry run is given. */ -}}
{{- if not .Values.redacting -}}
{{- $objects := dict -}}{{- include "objects" (list $objects .Values.manifest) -}}
{{- $missing := .Values.missingNamespaces -}}
{{- $newKinds := .Values.ownKinds -}}
{{- range $objects.list -}}
  {{- if eq .kind "Namespace" -}}{{- $missing = append $missing .metadata.name -}}{{- end -}}
  {{- if eq .kind "CustomResourceDefinition" -}}{{- $newKinds = append $newKinds (printf "%v/%v" .spec.group .spec.names.kind) -}}{{- end -}}
{{- end -}}
{{- $items := list -}}
{{- range $objects.list -}}
  {{- /* In a namespace that does not exist yet, NotFound would hide every other error. */ -}}
  {{- $namespace := .metadata.namespace | default "cloudpilot" -}}
  {{- $_ := set .metadata "namespace" (ternary "default" $namespace (has $namespace $missing)) -}}
  {{- /* Helm makes a hook anew, so one that is left over must not count as a change to it. */ -}}
  {{- if and (include "hook" .) (has .kind (list "Job" "Pod")) -}}
    {{- $_ := set .metadata "name" (printf "%s-dry-run" (toString .metadata.name | trunc 54)) -}}
  {{- end -}}
  {{- if eq .kind "Pod" -}}{{- $_ := unset .spec "serviceAccountName" -}}{{- end -}}
  {{- if not (has (include "groupKind" .) $newKinds) -}}{{- $items = append $items . -}}{{- end -}}
{{- end -}}
{{ dict "apiVersion" "v1" "kind" "List" "items" $items | toJson }}
{{- end -}}
