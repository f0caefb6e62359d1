{{/* The schema checks each value's form. What is missing or at odds is said here, where it can have a sentence. */}}
{{- define "console.check" -}}
{{- $v := .Values }}
{{- $problems := list }}
{{- if not $v.image.repository }}
  {{- $problems = append $problems "Set image.repository. No image is published: build deploy/Dockerfile, and push it." }}
{{- end }}
{{- if not (or $v.image.tag $v.image.digest) }}
  {{- $problems = append $problems "Set image.tag or image.digest." }}
{{- end }}
{{- if not $v.publicURL }}
  {{- $problems = append $problems "Set publicURL to the address that commands will call, such as https://console.example.com." }}
{{- else if not (regexMatch `^(https://|http://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?(/|$))` $v.publicURL) }}
  {{- $problems = append $problems "publicURL must be HTTPS unless it is loopback, since commands run as cluster-admin." }}
{{- else if and $v.ingress.enabled (not (regexMatch `^https://[^/]+/?$` $v.publicURL)) }}
  {{- $problems = append $problems "With ingress.enabled, publicURL must be HTTPS and have no path." }}
{{- end }}
{{- if not $v.database.secretName }}
  {{- $problems = append $problems "Set database.secretName to a Secret that holds the URL of PostgreSQL." }}
{{- end }}
{{- if not $v.adminKey.secretName }}
  {{- $problems = append $problems "Set adminKey.secretName to a Secret that holds a key of 24 characters or more." }}
{{- end }}
{{- $roles := or $v.oidc.roles $v.oidc.grants }}
{{- if and (or $v.oidc.issuer $v.oidc.clientID $roles) (not (and $v.oidc.issuer $v.oidc.clientID $roles)) }}
  {{- $problems = append $problems "Single sign-on needs all of oidc.issuer, oidc.clientID and either oidc.roles or oidc.grants." }}
{{- end }}
{{- $seen := dict }}
{{- range include "console.environment" . | fromYamlArray }}
  {{- if hasKey $seen .name }}
    {{- $problems = append $problems (printf "Remove %s from extraEnv: it is set already." .name) }}
  {{- end }}
  {{- $_ := set $seen .name true }}
{{- end }}
{{- if and ($v.serviceAccount).annotations (not $v.serviceAccount.create) }}
  {{- $problems = append $problems "serviceAccount.annotations need serviceAccount.create. Annotate an existing ServiceAccount yourself." }}
{{- end }}
{{- $containers := dict "console" true }}
{{- range concat (default list $v.extraInitContainers) (default list $v.extraContainers) }}
  {{- if hasKey $containers .name }}
    {{- $problems = append $problems (printf "Two containers are named %s. Rename the extra one." .name) }}
  {{- end }}
  {{- $_ := set $containers .name true }}
{{- end }}
{{- range $v.extraInitContainers }}
  {{- if and .restartPolicy (semverCompare "<1.29.0-0" $.Capabilities.KubeVersion.Version) }}
    {{- $problems = append $problems (printf "A sidecar in extraInitContainers needs Kubernetes 1.29. Move %s to extraContainers, without its restartPolicy." .name) }}
  {{- end }}
{{- end }}
{{- if $problems }}
  {{- fail (printf "\n- %s" (join "\n- " $problems)) }}
{{- end }}
{{- end -}}
