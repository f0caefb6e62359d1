{{- define "agent.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "agent.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "agent.labels" -}}
{{ include "agent.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 }}
{{- end -}}

{{/* It takes the root and a namespace, which is empty for a kind that has none. */}}
{{- define "agent.metadata" -}}
name: {{ include "agent.name" (first .) }}
{{- with last . }}
namespace: {{ quote . }}
{{- end }}
labels:
  {{- include "agent.labels" (first .) | nindent 2 }}
{{- end -}}

{{- define "agent.image" -}}
{{ .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}

{{/* Helm removes a null that overrides a default, but not always in a subchart or with --reuse-values. */}}
{{- define "agent.podSecurityContext" -}}
{{- $context := dict }}
{{- range $field, $value := .Values.podSecurityContext }}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $context $field $value }}{{ end }}
{{- end }}
{{- toYaml $context }}
{{- end -}}

{{- define "agent.environment" -}}
- name: CONSOLE_URL
  value: {{ quote .Values.consoleURL }}
- name: CONSOLE_API_KEY
  valueFrom:
    secretKeyRef:
      name: {{ quote .Values.key.secretName }}
      key: {{ quote .Values.key.secretKey }}
- name: CLOUDPILOT_TIMEOUT
  value: {{ .Values.timeoutSeconds | int | quote }}
{{- if .Values.caBundle.configMapName }}
- name: SSL_CERT_FILE
  value: /etc/cloudpilot-agent/ca.crt
{{- end }}
{{- with .Values.proxy.url }}
- name: HTTPS_PROXY
  value: {{ quote . }}
{{- end }}
- name: NO_PROXY
  value: {{ prepend (default list .Values.proxy.noProxy) "$(KUBERNETES_SERVICE_HOST)" | join "," | quote }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* The schema checks each value's form. What is missing or at odds is said here, where it can have a sentence. */}}
{{- define "agent.check" -}}
{{- $v := .Values }}
{{- $problems := list }}
{{- if not $v.image.repository }}
  {{- $problems = append $problems "Set image.repository to the console's image. None is published: build deploy/Dockerfile, and push it." }}
{{- end }}
{{- if not (or $v.image.tag $v.image.digest) }}
  {{- $problems = append $problems "Set image.tag or image.digest." }}
{{- end }}
{{- if not $v.consoleURL }}
  {{- $problems = append $problems "Set consoleURL to the console's address, such as https://console.example.com." }}
{{- else if not (regexMatch `^(https://|http://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?(/|$))` $v.consoleURL) }}
  {{- $problems = append $problems "consoleURL must be HTTPS, since the agent takes its charts from there." }}
{{- end }}
{{- $seen := dict }}
{{- range include "agent.environment" . | fromYamlArray }}
  {{- if hasKey $seen .name }}
    {{- $problems = append $problems (printf "Remove %s from extraEnv: the chart has a value for it." .name) }}
  {{- end }}
  {{- $_ := set $seen .name true }}
{{- end }}
{{- if $problems }}
  {{- fail (printf "\n- %s" (join "\n- " $problems)) }}
{{- end }}
{{- end -}}
