apiVersion: v1
kind: Service
metadata: {{- include "optimizer.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector: {{- include "optimizer.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ toJson .Values.controller.metrics.port }}
      targetPort: metrics
