package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOverviewExplainsAnAgent(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.get(path).expect(200, "None has reported")
	v.setState(id, "0.18.0", "")
	v.Save(id, object{"autoUpgrade": true})
	agent := v.As(*v.NewKey("agent", id).Key)
	agent.Call("POST", "/agent/check-in", object{"intervalSeconds": 30, "canApply": true, "busy": true}).Expect(200)
	text, _ := v.get(path).note("behind")
	require.Contains(t, text, "Wait for the agent")
	v.get(path+"/settings").expect(200, "Saving changes no running pod")
	v.Save(id, object{"autoApply": true})
	v.get(path+"/settings").expect(200, "The agent applies what you save")

	agent.Call("POST", "/agent/check-in", object{"intervalSeconds": 30, "problem": "secrets is forbidden"}).Expect(200)
	text, _ = v.get(path).note("agent-waits")
	require.Contains(t, text, "cannot look at the cluster: secrets is forbidden")

	v.execute("UPDATE agent SET silent = true")
	page := v.get(path)
	text, _ = page.note("silent")
	require.Contains(t, text, "missed three reports")
	page.submit("/forget-agent")
	require.NotContains(t, v.get(path).expect(200, "None has reported").text(), "silent")
}
