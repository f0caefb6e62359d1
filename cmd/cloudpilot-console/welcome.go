package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
)

// welcome tells whoever started the console what to do next. It is apart from the log, which never holds a key.
func welcome(out io.Writer, options app.Options, newAdminKey string) {
	lines := []string{"", "cloudpilot-console is at " + options.PublicURL}
	key := "YOUR_KEY"
	switch {
	case newAdminKey != "":
		lines = append(lines, "Admin key (shown this once; keep it): "+newAdminKey)
	case options.AdminKey != "":
		lines = append(lines, "Admin key: the one in CONSOLE_ADMIN_KEY.")
	default:
		lines = append(lines, "Admin key: the one that an earlier start printed or was given. If it is lost, start with CONSOLE_ADMIN_KEY set.")
	}
	if options.Samples {
		lines = append(lines, "The sample releases are published. They scale nothing.")
	}
	lines = append(lines, "", "Next, in another terminal, connect the cluster of your current kube context:",
		fmt.Sprintf("  export CONSOLE_URL=%s CONSOLE_API_KEY=%s", options.PublicURL, key),
		`  curl -fsS -H "X-API-KEY: $CONSOLE_API_KEY" -o connect.sh "$CONSOLE_URL/api/v1/agent/sh?provider=universal&cluster_name=demo&format=shell" && bash connect.sh`,
		"", "")
	_, _ = io.WriteString(out, strings.Join(lines, "\n"))
}
