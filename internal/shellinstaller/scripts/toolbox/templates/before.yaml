{{- if .Values.diff -}}
{{ include "masked" (list .Values.previous "") }}
{{- end -}}
