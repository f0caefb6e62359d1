apiVersion: v1
kind: ConfigMap
metadata:
  name: cache
data:
  size: "{{ .Values.size }}"
  zone: "{{ .Values.global.zone }}"
