# Calls to the console. A reply is lines of "word value", which are saved or printed and never evaluated.

# The token goes in a file, since arguments can be read by every user of the machine.
use_token() {
  printf 'header = "Authorization: Bearer %s"\n' "$1" >"$dir/authorization"
}

use_command_token() {
  use_token "${CLOUDPILOT_TOKEN:?the installer has to be started by a command from the console}"
  unset CLOUDPILOT_TOKEN
}

# call ROUTE OUTPUT [CURL ARGUMENTS] prints the HTTP status. A curlrc may name a proxy, but must not drop the text of a refusal.
call() {
  local route=$1 output=$2
  shift 2
  curl --silent --show-error --no-fail --config "$dir/authorization" --header 'Accept: text/plain' --header 'Expect:' \
    --connect-timeout 20 --max-time 300 --output "$output" --write-out '%{http_code}' \
    "$@" "$CLOUDPILOT_CONSOLE_URL/api/v1/installer/$route"
}

# insist is call for what a run cannot go on without. A form may send the facts from standard input.
# A run that has started waits out a restart of the console. Before that, a wrong address has to fail at once.
insist() {
  local line cause='' reached waiting='' deadline=$((SECONDS + ${outage_seconds:-0}))
  : >>"$dir/facts"
  while :; do
    reached=true
    http_status=$(call "$@" --retry 2 <"$dir/facts" 2>"$dir/curl-errors") || reached=
    [[ -z $reached || $http_status == 50[234] ]] || return 0
    ((SECONDS < deadline)) || break
    [ -n "$waiting" ] || note "The console is not answering. Waiting for it for up to ${outage_seconds:-0} seconds."
    waiting=true
    sleep 1
  done
  [ -z "$reached" ] || return 0
  # A curlrc that asks for verbose output would put the token among the other lines.
  while IFS= read -r line; do
    case $line in curl:*) cause=$line ;; esac
  done <"$dir/curl-errors"
  fail "The console at $CLOUDPILOT_CONSOLE_URL could not be reached. $cause"
}

# ask ROUTE [CURL ARGUMENTS] posts a form, and saves the values of each word of the reply in $dir/ROUTE/WORD.
ask() {
  local route=$1
  shift
  insist "$route" "$dir/reply" --form-string protocol=1 "$@"
  read_reply "$route"
}

read_reply() {
  local answers=$dir/$1 line='' word errors='' whole=
  rm -rf "$answers"
  mkdir "$answers"
  {
    if IFS= read -r line && [ "$line" = cloudpilot-console/1 ]; then
      while IFS= read -r line && [ "$line" != end ]; do
        word=${line%% *}
        case $word in
          note) note "${line#* }" ;;
          warn) warn "${line#* }" ;;
          error) errors+=${line#* }$'\n' ;;
          '' | *[!a-z0-9.-]*) break ;;
          *) printf '%s\n' "${line#* }" >>"$answers/$word" ;;
        esac
      done
      [ "$line" != end ] || whole=true
    fi
  } <"$dir/reply"
  [ -n "$whole" ] || fail "Something other than the console answered at $CLOUDPILOT_CONSOLE_URL (HTTP $http_status). Check for a proxy or a sign-in page."
  [ -z "$errors" ] || fail "$errors"
}

# add_variables NAME... appends those that are set to the array named form.
add_variables() {
  local name
  for name; do
    [ -z "${!name:-}" ] || form+=(--form-string "$name=${!name}")
  done
}
