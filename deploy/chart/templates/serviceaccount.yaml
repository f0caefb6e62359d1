{{- $account := default dict .Values.serviceAccount -}}
{{- if $account.create -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "console.serviceAccountName" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "console.labels" . | nindent 4 }}
  {{- with $account.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
