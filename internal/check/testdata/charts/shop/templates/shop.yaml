{{- define "shop.address" }}{{ .mail.host }}:{{ .mail.port }}{{ end }}
{{- define "shop.region" }}{{ .region }}{{ end -}}
apiVersion: v1
kind: Secret
metadata:
  name: shop
stringData:
  password: {{ randAlphaNum (int .Values.secretLength) | quote }}
  authority: {{ (genCA "shop" 1).Cert | quote }}
  made: "{{ now }} {{ uuidv4 }}"
  undocumented: "{{ .Values.undocumented }}"
  options: {{ tpl (toYaml .Values.options) . | quote }}
  mail: {{ include "shop.address" (dict "mail" .Values.mail) | quote }}
  {{- if .Values.backup.enabled }}
  bucket: {{ required "a backup needs a bucket" .Values.backup.bucket | quote }}
  region: {{ include "shop.region" .Values.backup.target | quote }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: {{ .Values.workers }}
  template:
    spec:
      containers:
        - {name: shop, image: shop}
      hostname: {{ .Values.hostname }}
