{{- define "optimizer.fullname" -}}
{{- $name := printf "%s-%v" .Release.Name (.Values.nameOverride | default .Chart.Name) -}}
{{- .Values.fullnameOverride | default $name | toString | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "optimizer.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (include "optimizer.fullname" .) -}}
{{- end }}

{{- define "optimizer.selector" -}}
{{- include "sample.selector" (list . "optimizer") -}}
{{- end }}

{{- define "optimizer.labels" -}}
{{- include "sample.labels" (list . "optimizer" .Values.additionalLabels) -}}
{{- end }}

{{/* Everything but the namespace, so that cluster-wide objects can use it too. */}}
{{- define "optimizer.metadata" -}}
name: {{ include "optimizer.fullname" . | quote }}
labels: {{- include "optimizer.labels" . | nindent 2 }}
{{- with .Values.additionalAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "optimizer.logEnv" -}}
- name: LOG_LEVEL
  value: {{ quote .Values.logLevel }}
- name: LOG_OUTPUT_PATHS
  value: {{ join "," .Values.logOutputPaths | quote }}
- name: LOG_ERROR_OUTPUT_PATHS
  value: {{ join "," .Values.logErrorOutputPaths | quote }}
{{- end }}

{{- define "optimizer.ports" -}}
- name: metrics
  containerPort: {{ toJson .Values.controller.metrics.port }}
- name: health
  containerPort: {{ toJson .Values.controller.healthProbe.port }}
{{- end }}

{{/* The gates that every cloud has, as FEATURE_GATES lists them. Takes the featureGates map. */}}
{{- define "optimizer.gates" -}}
NodeOverlay={{ .nodeOverlay }},NodeRepair={{ .nodeRepair }},ReservedCapacity={{ .reservedCapacity -}}
,SpotToSpotConsolidation={{ .spotToSpotConsolidation }},StaticCapacity={{ .staticCapacity }}
{{- end }}
