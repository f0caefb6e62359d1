# The toolbox is a small chart that is only ever rendered. It makes Helm do the work of jq and yq, which users
# need not have, so that values and manifests never leave this machine.

toolbox() (
  cd "$work" && helm template toolbox "$dir/toolbox" --set-file customer=customer.yaml "$@"
)

# redacted_errors prints $dir/errors with the path of each of the customer's values in its place.
redacted_errors() {
  # Bash 3.2 ends a pattern at a slash even in quotes, so the paths are in variables.
  local text line path value hidden folder=$work/ file=$work/customer.yaml
  text=$(<"$dir/errors")
  if ! hidden=$(toolbox --set redacting=true --show-only templates/hidden.yaml 2>/dev/null); then
    echo 'The cause is not shown, since it may quote the values.'
    return
  fi
  while IFS=$'\t' read -r line path value; do
    [ "$line" != '  hide' ] || text=${text//"$value"/[value of $path]}
  done <<<"$hidden"
  text=${text//"$file"/the values}
  text=${text//"$folder"/}
  while IFS= read -r line; do
    case $line in
      # Hints about flags that the user did not pass, and warnings that print whole maps of values.
      'Use --debug'* | *coalesce.go:* | *'warning: cannot overwrite table'* | *'warning: destination for'*) ;;
      *'invalid map key'*) printf '%s\n' "${line%%invalid map key*}a key is a map or a list. Put a value that starts with {{ in quotes." ;;
      # Values that do not parse have no paths to hide them by, and these errors quote them.
      *'unknown anchor'*) printf '%s\n' "${line%%unknown anchor*}an alias has no anchor. Put a value that starts with * in quotes." ;;
      *'cannot decode !!'*) printf '%s\n' "${line%%cannot decode*}a value does not fit its tag. Put a value that starts with ! in quotes." ;;
      *) printf '%s\n' "${line:0:1000}" ;;
    esac
  done <<<"$text"
}
