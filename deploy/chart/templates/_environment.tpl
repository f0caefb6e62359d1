{{- define "console.environment" -}}
{{- $roles := list }}
{{- range $group, $role := .Values.oidc.roles }}
  {{- $roles = append $roles (printf "%s=%s" $group $role) }}
{{- end }}
{{- $settings := dict
  "CONSOLE_LISTEN" ":8080"
  "CONSOLE_PUBLIC_URL" .Values.publicURL
  "CONSOLE_AGENT_IMAGE" (.Values.agentImage | default (include "console.image" .Values.image))
  "CONSOLE_SAMPLES" (toString (default false .Values.samples))
  "CONSOLE_LOG_LEVEL" .Values.logLevel
  "CONSOLE_TRUSTED_PROXIES" (join "," .Values.trustedProxies)
  "CONSOLE_OIDC_ISSUER" .Values.oidc.issuer
  "CONSOLE_OIDC_CLIENT_ID" .Values.oidc.clientID
  "CONSOLE_OIDC_ROLES" (join "," $roles)
  "CONSOLE_OIDC_GROUPS_CLAIM" .Values.oidc.groupsClaim
  "CONSOLE_OIDC_SCOPES" (join " " .Values.oidc.scopes)
}}
{{- with .Values.oidc.grants }}
  {{- $_ := set $settings "CONSOLE_OIDC_GRANTS" (toJson .) }}
{{- end }}
{{- if .Values.tls.secretName }}
  {{- $_ := set $settings "CONSOLE_TLS_CERT" "/etc/cloudpilot-console/tls/tls.crt" }}
  {{- $_ := set $settings "CONSOLE_TLS_KEY" "/etc/cloudpilot-console/tls/tls.key" }}
{{- end }}
{{- if .Values.profiles.configMapName }}
  {{- $_ := set $settings "CONSOLE_PROFILE_DIR" "/etc/cloudpilot-console/profiles" }}
{{- end }}
{{- $secrets := dict
  "CONSOLE_DATABASE_URL" .Values.database
  "CONSOLE_ADMIN_KEY" .Values.adminKey
  "CONSOLE_ENCRYPTION_KEY" (default dict .Values.encryptionKey)
  "CONSOLE_OIDC_CLIENT_SECRET" .Values.oidc.clientSecret
}}
{{- range $name, $value := $settings }}
{{- if $value }}
- name: {{ $name }}
  value: {{ quote $value }}
{{- end }}
{{- end }}
{{- range $name, $secret := $secrets }}
{{- if $secret.secretName }}
- name: {{ $name }}
  valueFrom:
    secretKeyRef:
      name: {{ quote $secret.secretName }}
      key: {{ quote $secret.secretKey }}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}
