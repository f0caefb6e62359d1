{{- define "optimizer.cloudEnv" -}}
- name: CLUSTER_NAME
  value: {{ quote .Values.settings.clusterName }}
- name: RESOURCE_TAGS
  value: {{ .Values.settings.tags | default dict | toJson | quote }}
{{- end }}
