{{- if .Values.diff -}}
{{ include "masked" (list .Values.manifest .Values.previous) }}
{{- end -}}
