#!/usr/bin/env bash
# Makes sure that the browser tests find Chromium: its headless shell or the browser on PATH, or a link in .tools/bin.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

is_installed() {
  local other path
  if have chromium-headless-shell || have chromium || [[ -x .tools/bin/chromium ]]; then
    return
  fi
  for other in chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    if path=$(command -v "$other"); then
      # Not a symbolic link, since Chrome looks for its own files beside the path that started it.
      mkdir -p .tools/bin
      printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$path" >.tools/bin/chromium
      chmod +x .tools/bin/chromium
      return
    fi
  done
  return 1
}

install_with_apt() {
  can_use_apt || return
  say "Chromium is missing. Installing the system's package."
  as_root apt-get update -qq && { apt_install chromium-headless-shell || apt_install chromium; } && is_installed
}

# The other tests are still worth running. Under CI, the browser tests fail instead of being skipped.
is_installed || install_with_apt ||
  say "The browser tests cannot run without Chromium or Chrome. Install it with:" \
    "  Debian, Ubuntu:  sudo apt-get update && sudo apt-get install -y chromium" \
    "  Homebrew:        brew install --cask google-chrome"
