{{- with .Values.podDisruptionBudget }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "optimizer.metadata" $ | nindent 2 }}
  namespace: {{ $.Release.Namespace | quote }}
spec:
  selector:
    matchLabels: {{- include "optimizer.selector" $ | nindent 6 }}
  {{- with pick . "maxUnavailable" "minAvailable" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
