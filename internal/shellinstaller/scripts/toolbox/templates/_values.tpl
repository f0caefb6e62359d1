{{/* Fills a dict with the dotted path and the value of each leaf. Takes (list dict pathPrefix value enterLists). */}}
{{- define "leaves" -}}
{{- $found := index . 0 -}}{{- $path := index . 1 -}}{{- $value := index . 2 -}}{{- $enterLists := index . 3 -}}
{{- if or (kindIs "map" $value) (and $enterLists (kindIs "slice" $value)) -}}
  {{- range $key, $child := $value -}}
    {{- include "leaves" (list $found (printf "%s.%v" $path $key | trimPrefix ".") $child $enterLists) -}}
  {{- end -}}
{{- else -}}
  {{- $_ := set $found $path $value -}}
{{- end -}}
{{- end -}}

{{/* Prints, as JSON, the paths of the live values that the new layers do not bring back. */}}
{{- define "dropped" -}}
{{- $layers := dict -}}
{{- range $name := list "live" "generated" "customer" "explicit" -}}
  {{- $_ := set $layers $name dict -}}
  {{- include "leaves" (list (get $layers $name) "" (fromYaml (get $.Values $name) | default dict) false) -}}
{{- end -}}
{{- $dropped := list -}}
{{- range $path, $value := $layers.live -}}
  {{- $ours := ternary $layers.explicit $layers.generated (hasKey $layers.explicit $path) -}}
  {{- $edited := and (hasKey $layers.customer $path) (not (hasKey $layers.explicit $path)) -}}
  {{- $same := and (hasKey $ours $path) (eq (toString $value) (toString (index $ours $path))) -}}
  {{- if not (or $edited $same) -}}{{- $dropped = append $dropped $path -}}{{- end -}}
{{- end -}}
{{- toJson $dropped -}}
{{- end -}}

{{/* Fills a dict with each path that stands twice, and its line. Each key ends in @@ and its line. Takes (list dict pathPrefix value). */}}
{{- define "repeats" -}}
{{- $found := index . 0 -}}{{- $path := index . 1 -}}{{- $value := index . 2 -}}
{{- if or (kindIs "map" $value) (kindIs "slice" $value) -}}
  {{- $seen := dict -}}
  {{- range $key, $child := $value -}}
    {{- $parts := splitList "@@" (toString $key) -}}
    {{- $childPath := printf "%s.%s" $path (first $parts) | trimPrefix "." -}}
    {{- if hasKey $seen $childPath -}}{{- $_ := set $found $childPath (max (atoi (last $parts)) (get $seen $childPath)) -}}{{- end -}}
    {{- $_ := set $seen $childPath (atoi (last $parts)) -}}
    {{- include "repeats" (list $found $childPath $child) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Prints, as JSON, the ways in which Helm would silently lose part of a values text. */}}
{{- define "ambiguities" -}}
{{- $text := . | trimPrefix "\uFEFF" -}}
{{- $documents := list -}}
{{- range regexSplit "(?m)^(---|\\.\\.\\.)([ \t\r]|$)" $text -1 -}}
  {{- if fromYaml . -}}{{- $documents = append $documents . -}}{{- end -}}
{{- end -}}
{{- $document := first $documents | default "" -}}
{{- $numbered := list -}}
{{- range $index, $line := splitList "\n" $text -}}
  {{- $numbered = append $numbered (regexReplaceAll "^( *(?:- +)*)([\\w./-]+):(\\s|$)" $line (printf "${1}${2}@@%d:${3}" (add1 $index))) -}}
{{- end -}}
{{- $repeats := dict -}}
{{- /* A key that is merged in may rightly stand again. */ -}}
{{- if not (contains "<<" $text) -}}{{- include "repeats" (list $repeats "" (join "\n" $numbered | fromYaml)) -}}{{- end -}}
{{- $leaves := dict -}}
{{- include "leaves" (list $leaves "" (fromYaml $document | default dict) true) -}}
{{- dict
  "documents" (len $documents)
  "repeatedKeys" $repeats
  "overIndented" (hasKey (printf "root:\n%s" (indent 1 $document) | fromYaml) "Error")
  "invisibleInKey" (regexMatch "[\\x{A0}\\x{FEFF}]" (keys $leaves | join " "))
  | toJson -}}
{{- end -}}
