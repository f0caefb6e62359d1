package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestTheClientFiltersShowsAndExportsTheAuditLog(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	console.Save(id, apptest.Object{"preRunCommand": "a=1"})

	var event api.AuditEvent
	exported := u.run(0, "audit export --cluster prod --action settings --since 1h")
	require.NoError(t, json.Unmarshal([]byte(exported), &event))
	require.Contains(t, u.run(0, fmt.Sprint("audit show ", event.ID)), "+a=1\n")
	u.run(1, "audit export --action nothing", "There is no action")

	console.Call("DELETE", "/clusters/"+id, nil).Expect(200)
	require.Regexp(t, `^WHEN.*\n.* prod \(deleted\) +Saved the settings as revision 1: preRunCommand +\d+\n$`,
		u.run(0, "audit --cluster prod --action settings --since 2020-01-31 --person "+event.Actor))
}
