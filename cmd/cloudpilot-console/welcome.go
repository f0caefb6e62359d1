package main

import (
	"io"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
)

const revokedAdminKey = "CONSOLE_ADMIN_KEY holds a key that has been revoked, and it stays revoked. " +
	"Set the variable to a new key and restart, or run `cloudpilot-console new-admin-key`. Other keys still work."

// welcome tells whoever started the console what to do next. It is apart from the log, which never holds a key.
func welcome(out io.Writer, options app.Options, adminKey auth.AdminKey) {
	lines := []string{"", "cloudpilot-console is at " + options.PublicURL}
	switch {
	case adminKey.Made != "":
		lines = append(lines, "Admin key (shown this once; keep it): "+adminKey.Made)
	case adminKey.Revoked:
		lines = append(lines, revokedAdminKey)
	case options.AdminKey != "":
		lines = append(lines, "Admin key: the one in CONSOLE_ADMIN_KEY.")
	default:
		lines = append(lines, "Admin key: the one that an earlier start printed or was given. If it is lost, `cloudpilot-console new-admin-key` makes another.")
	}
	if options.Samples {
		lines = append(lines, "The sample releases are published. They scale nothing.")
	}
	lines = append(lines, "", "Next, open that address, sign in with the key, and connect your first cluster.", "", "")
	_, _ = io.WriteString(out, strings.Join(lines, "\n"))
}
