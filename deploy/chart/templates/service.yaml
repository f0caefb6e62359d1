{{- $scheme := include "console.scheme" . -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "console.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "console.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "console.selector" . | nindent 4 }}
  ports:
    - name: {{ $scheme }}
      port: {{ include "console.servicePort" . }}
      targetPort: {{ $scheme }}
      appProtocol: {{ $scheme }}
