# Sends a cluster's autoscaler settings to Scaleway. It needs no kube context.
#
# Inputs:
#   SCW_SECRET_KEY    Needed. It goes to Scaleway alone, and into no file or argument.
#   SCW_API_URL       Default: https://api.scaleway.com
#   CLOUDPILOT_PLAN, CLOUDPILOT_TIMEOUT, CLOUDPILOT_ALLOW_STALE

read_scaleway_settings() {
  local plain_loopback='^http://(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?(/|$)'
  api_url=${SCW_API_URL:-https://api.scaleway.com}
  [[ $api_url == https://* || $api_url =~ $plain_loopback ]] || fail 'SCW_API_URL must start with https://, since the secret key is sent there.'
  [ -n "$secret_key" ] || fail 'SCW_SECRET_KEY is not set. Export it in the terminal, and run the command again.'
  [[ $secret_key != *[![:graph:]]* && $secret_key != *[\"\\]* ]] || fail 'SCW_SECRET_KEY has a character that no key has. Export it again.'
}

curl_config() {
  printf 'header = "X-Auth-Token: %s"\n' "$secret_key"
  # Without TLS, a proxy would read the key.
  [[ $api_url == https://* ]] || echo 'noproxy = "*"'
}

# A curlrc could print the key or follow a redirect with it, and a reply could repeat it. So none is read, and the reply is in no file.
send_settings() {
  local status line reply object='^[[:space:]]*\{' message='"message" *: *"(([^"\\]|\\.)*)"'
  if ! reply=$(curl_config |
    curl --disable --silent --show-error --globoff --config - --request PATCH --header 'Content-Type: application/json' \
      --data-binary "@$dir/start/request-body" --connect-timeout 20 --max-time "$timeout" \
      --write-out '\n%{http_code}' "${api_url%/}$(<"$dir/start/request-path")" 2>"$dir/errors"); then
    IFS= read -r line <"$dir/errors" || true
    fail "Scaleway could not be reached. $line"
  fi
  status=${reply: -3}
  reply=${reply%????}
  reply=${reply//"$secret_key"/[SCW_SECRET_KEY]}
  if [[ $status == 2?? && $reply =~ $object ]]; then return; fi
  [[ $reply =~ $message ]] || fail "Something other than Scaleway's API answered (HTTP $status). Check SCW_API_URL and any proxy."
  # The whole reply follows, since its details name the argument.
  fail "Scaleway refused the settings (HTTP $status): ${BASH_REMATCH[1]}"$'\n'"${reply:0:1000}"
}

main() {
  begin "$2"
  # A key that comes from a file may end in a line break.
  secret_key=${SCW_SECRET_KEY:-}
  secret_key=${secret_key//[$'\r\n']/}
  unset SCW_SECRET_KEY
  start_run

  step 'Send the autoscaler settings to Scaleway'
  read_scaleway_settings
  note "$(<"$dir/start/request-body")"
  if is_plan; then
    say 'This was a plan. Nothing was sent.'
    return
  fi
  send_settings
  say 'Done: Scaleway has the settings.'
}
