{{/* Labels that stay the same across versions, since a selector cannot change. Takes (list $ component). */}}
{{- define "sample.selector" -}}
{{- $root := first . -}}
app.kubernetes.io/name: {{ $root.Chart.Name }}
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The chart's labels laid over the user's, so that no key appears twice. Takes (list $ component userLabels). */}}
{{- define "sample.labels" -}}
{{- $root := first . -}}
{{- $labels := include "sample.selector" (initial .) | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $root.Chart.Version -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- $_ := set $labels "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version) -}}
{{- mergeOverwrite (last . | default dict | deepCopy) $labels | toYaml -}}
{{- end }}

{{/* A quoted image reference. Takes a map with repository, tag and perhaps digest. */}}
{{- define "sample.image" -}}
{{- $image := .repository | toString -}}
{{- with .tag }}{{ $image = printf "%s:%v" $image . }}{{ end -}}
{{- with .digest }}{{ $image = printf "%s@%v" $image . }}{{ end -}}
{{- quote $image -}}
{{- end }}
