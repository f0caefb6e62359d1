{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "optimizer.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "optimizer.labels" . | nindent 4 }}
  {{- $annotations := .Values.additionalAnnotations | default dict | deepCopy }}
  {{- with mergeOverwrite $annotations (.Values.serviceAccount.annotations | default dict) }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
