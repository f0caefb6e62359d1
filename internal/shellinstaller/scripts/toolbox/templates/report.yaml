{{- /* All that the console is told of a step: names, scheduling fields and value paths. */ -}}
{{- if not .Values.redacting -}}
{{- $objects := dict -}}{{- include "objects" (list $objects .Values.manifest) -}}
{{- $workloads := list -}}{{- $provided := list -}}{{- $usesCRDs := false -}}
{{- range $objects.list -}}
  {{- if has .kind (list "Secret" "PriorityClass" "StorageClass") -}}{{- $provided = append $provided (printf "%v/%v" .kind .metadata.name) -}}{{- end -}}
  {{- if has (include "groupKind" .) $.Values.ownKinds -}}{{- $usesCRDs = true -}}{{- end -}}
  {{- $hook := include "hook" . -}}
  {{- $runs := or (not $hook) (regexMatch "install|upgrade" $hook) -}}
  {{- if and $runs (has .kind (list "Deployment" "StatefulSet" "DaemonSet" "Job" "CronJob" "Pod")) -}}
    {{- $template := . -}}
    {{- if eq .kind "CronJob" -}}{{- $template = .spec.jobTemplate.spec.template -}}{{- else if ne .kind "Pod" -}}{{- $template = .spec.template -}}{{- end -}}
    {{- $pod := $template.spec | default dict -}}
    {{- $secrets := list -}}
    {{- range $pod.imagePullSecrets -}}{{- $secrets = append $secrets . -}}{{- end -}}
    {{- range $pod.volumes -}}
      {{- with .secret -}}{{- $secrets = append $secrets (dict "name" .secretName "optional" .optional) -}}{{- end -}}
      {{- range (.projected).sources -}}{{- $secrets = append $secrets .secret -}}{{- end -}}
    {{- end -}}
    {{- range concat ($pod.initContainers | default list) ($pod.containers | default list) -}}
      {{- range .envFrom -}}{{- $secrets = append $secrets .secretRef -}}{{- end -}}
      {{- range .env -}}{{- $secrets = append $secrets (.valueFrom).secretKeyRef -}}{{- end -}}
    {{- end -}}
    {{- $needed := list -}}
    {{- range compact $secrets -}}{{- if not .optional -}}{{- $needed = append $needed .name -}}{{- end -}}{{- end -}}
    {{- $classes := list -}}
    {{- range .spec.volumeClaimTemplates -}}{{- $classes = append $classes .spec.storageClassName -}}{{- end -}}
    {{- $workloads = append $workloads (dict
      "kind" .kind "name" .metadata.name "namespace" (.metadata.namespace | default "cloudpilot") "replicas" .spec.replicas
      "podLabels" ($template.metadata).labels
      "pod" (pick $pod "nodeName" "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName")
      "secrets" (uniq $needed) "storageClasses" (compact $classes)) -}}
  {{- end -}}
{{- end -}}
{{ dict "workloads" $workloads "provided" $provided "usesCRDs" $usesCRDs
  "dropped" (include "dropped" . | fromJsonArray) "ambiguities" (include "ambiguities" .Values.customer | fromJson) | toJson }}
{{- end -}}
