{{- if .Values.ingress.enabled -}}
{{- $host := (urlParse (default "" .Values.publicURL)).hostname | lower -}}
{{- $backend := dict "nginx.ingress.kubernetes.io/backend-protocol" (include "console.scheme" . | upper) -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "console.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "console.labels" . | nindent 4 }}
  annotations:
    {{- mergeOverwrite $backend (default dict .Values.ingress.annotations) | toYaml | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .Values.ingress.tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "console.name" . }}
                port:
                  name: {{ include "console.scheme" . }}
{{- end }}
