{{- define "optimizer.cloudEnv" -}}
- name: CLUSTER_NAME
  value: {{ required "settings.clusterName is required" .Values.settings.clusterName | quote }}
- name: INTERRUPTION_QUEUE
  value: {{ quote .Values.settings.interruptionQueue }}
- name: ISOLATED_VPC
  value: {{ quote .Values.settings.isolatedVPC }}
- name: EKS_CONTROL_PLANE
  value: {{ quote .Values.settings.eksControlPlane }}
- name: RESERVED_ENIS
  value: {{ quote .Values.settings.reservedENIs }}
{{- end }}
