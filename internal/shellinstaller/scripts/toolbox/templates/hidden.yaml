{{- /* The customer's values, longest first, as an error might quote them. Labels and taints may be shown. */ -}}
{{- if .Values.redacting -}}
{{- $leaves := dict -}}
{{- $values := fromYaml .Values.customer | default dict -}}
{{- if not (hasKey $values "Error") -}}{{- include "leaves" (list $leaves "" $values true) -}}{{- end -}}
{{- $rows := list -}}
{{- range $path, $value := $leaves -}}
  {{- if not (or (kindIs "bool" $value) (kindIs "invalid" $value) (regexMatch "(^|\\.)(nodeSelector|tolerations|affinity|topologySpreadConstraints)\\." $path)) -}}
    {{- $text := ternary (toString $value) (toJson $value) (kindIs "string" $value) -}}
    {{- $forms := list (b64enc $text) (toJson $text | trimPrefix "\"" | trimSuffix "\"") (quote $text | trimPrefix "\"" | trimSuffix "\"") -}}
    {{- range concat $forms (regexSplit "[^\\pL\\pM\\pN\\pP\\pS ]+" $text -1) | uniq -}}
      {{- if and (ge (len $text) 4) (ge (len (trim .)) 4) -}}
        {{- $rows = append $rows (printf "%07d\t%s\t%s" (sub 9999999 (len .)) (regexReplaceAll "[^!-~]" $path "?") (trim .)) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
rows: |
  end
{{- range sortAlpha $rows }}
  hide{{ substr 7 -1 . }}
{{- end -}}
{{- end -}}
