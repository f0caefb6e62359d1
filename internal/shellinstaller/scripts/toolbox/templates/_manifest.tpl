{{/* Sets "list" in a dict to the objects of a manifest. Takes (list dict text). */}}
{{- define "objects" -}}
{{- $objects := list -}}
{{- range regexSplit "(?m)^---" (last . | default "") -1 -}}
  {{- $document := fromYaml . -}}
  {{- if and $document.kind (hasSuffix "List" (toString $document.kind)) (hasKey $document "items") -}}
    {{- $objects = concat $objects ($document.items | default list) -}}
  {{- else if $document.kind -}}
    {{- $objects = append $objects $document -}}
  {{- end -}}
{{- end -}}
{{- $_ := set (first .) "list" $objects -}}
{{- end -}}

{{/* Prints the events of a hook, and nothing for another object. */}}
{{- define "hook" -}}
{{- get (.metadata.annotations | default dict) "helm.sh/hook" -}}
{{- end -}}

{{/* Prints the group and kind of an object, as the console names a chart's own CRDs. */}}
{{- define "groupKind" -}}
{{- printf "%s/%v" (dir (toString .apiVersion)) .kind -}}
{{- end -}}

{{/* Prints a manifest's objects by kind and name, with each Secret's data masked. Takes (list text textToCompareWith). */}}
{{- define "masked" -}}
{{- $own := dict -}}{{- include "objects" (list $own (first .)) -}}
{{- $other := dict -}}{{- include "objects" (list $other (last .)) -}}
{{- $otherSecrets := dict -}}
{{- range $other.list -}}
  {{- if eq .kind "Secret" -}}{{- $_ := set $otherSecrets .metadata.name . -}}{{- end -}}
{{- end -}}
{{- range $object := $own.list -}}
  {{- if eq .kind "Secret" -}}
    {{- range $field := list "data" "stringData" -}}
      {{- $data := get $object $field | default dict -}}
      {{- $otherData := get (get $otherSecrets $object.metadata.name | default dict) $field | default dict -}}
      {{- range $key, $value := $data -}}
        {{- $changed := and (hasKey $otherData $key) (ne (toJson $value) (toJson (get $otherData $key))) -}}
        {{- $_ := set $data $key (ternary "(masked, changed)" "(masked)" $changed) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $byName := dict -}}
{{- range $own.list -}}
  {{- $place := ternary "" (printf " in %v" .metadata.namespace) (eq (.metadata.namespace | default "cloudpilot") "cloudpilot") -}}
  {{- /* Tests are never installed, so the new manifest leaves them out. */ -}}
  {{- if not (contains "test" (include "hook" .)) -}}{{- $_ := set $byName (printf "%v/%v%s" .kind .metadata.name $place) . -}}{{- end -}}
{{- end -}}
{{- if $byName -}}{{- toYaml $byName -}}{{- else -}}# Not installed.{{- end -}}
{{- end -}}
