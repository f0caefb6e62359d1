{{/* Takes (list $ name component). */}}
{{- define "component.metadata" -}}
name: {{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "sample.labels" (list (first .) (last .) dict) | nindent 2 }}
{{- end }}

{{/* The fields that the containers of all components have. Takes (list image resources). */}}
{{- define "component.container" -}}
image: {{ include "sample.image" (first .) }}
imagePullPolicy: {{ quote (first .).pullPolicy }}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
{{- with last . }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
