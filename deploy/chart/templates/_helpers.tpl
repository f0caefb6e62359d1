{{- define "console.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "console.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "console.labels" -}}
{{ include "console.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 }}
{{- end -}}

{{- define "console.image" -}}
{{ .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}

{{/* What the pods speak. It is also the name of their port. */}}
{{- define "console.scheme" -}}
{{ if .Values.tls.secretName }}https{{ else }}http{{ end }}
{{- end -}}

{{- define "console.servicePort" -}}
{{ .Values.service.port | default (ternary 80 443 (empty .Values.tls.secretName)) }}
{{- end -}}

{{/* Empty means the namespace's default one. An upgrade with --reuse-values may have no serviceAccount at all. */}}
{{- define "console.serviceAccountName" -}}
{{- with .Values.serviceAccount }}{{ .name | default (ternary "" (include "console.name" $) (empty .create)) }}{{ end -}}
{{- end -}}

{{/* Helm removes a null that overrides a default, but not always in a subchart or with --reuse-values. */}}
{{- define "console.podSecurityContext" -}}
{{- $context := dict }}
{{- range $field, $value := .Values.podSecurityContext }}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $context $field $value }}{{ end }}
{{- end }}
{{- toYaml $context }}
{{- end -}}
