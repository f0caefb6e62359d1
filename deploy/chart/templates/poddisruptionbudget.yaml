{{- if .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "console.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "console.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # While the database is away no pod is ready, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "console.selector" . | nindent 6 }}
{{- end }}
