package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestPreRunIsKnownOnlyIfItJustAssigns(t *testing.T) {
	record := values.Record{values.ClusterName: "demo"}
	for text, want := range map[string]string{
		"export V='a: 1'": "a: 1",
		"\ufeff# note\r\n\r\nexport V='a: 1\r\n'\r\n":                      "a: 1\n",
		"set -euo pipefail\nn=2\nV=\"a: $n\"\nexport V":                    "a: 2",
		"export V=\"a: $CLUSTER_NAME\"":                                    "a: demo",
		"export V=\"$(cat <<'Y'\na: $x\nY\n)\"":                            "a: $x",
		"IFS= read -r -d '' V <<'Y' || true\na: 1\nY\nexport V\nunset OLD": "a: 1\n",
	} {
		read := ReadPreRun(text, record)
		assert.Equal(t, PreRun{exported: map[string]string{"V": want}}, read, text)
	}
	for text, want := range map[string]string{
		"export V=1\nkubectl config use-context prod": "line 2",
		"export V=\"$(cat values.yaml)\"":             "line 1",
		"x=$(rm file)\nx=1":                           "line 1",
		"export V=\"$(cat <<Y\n$(date)\nY\n)\"":       "line 1",
		"\nexport V=\"a: $HOME\"":                     "line 2",
		"export V=\"${V:-a: 1}\"":                     "line 1",
		"export TOKEN":                                "line 1",
		"if true; then export V=1; fi":                "line 1",
		"[ -f x ] && export V=1":                      "line 1",
		"export V=1 >file":                            "line 1",
		"export V=1\n. ./more":                        "line 2",
		"read -r V":                                   "line 1",
		"read -r -d '' V <<Y\na\nY":                   "line 1",
		"f() { :; }":                                  "line 1",
		"readonly CLUSTER_ID=1":                       "line 1",
		"export V='":                                  "cannot be read",
		"export ENABLE_NODE_AGENT=maybe":              "must be true or false",
	} {
		assert.Contains(t, ReadPreRun(text, record).Problem, want, text)
	}
	assert.Empty(t, ReadPreRun("", record).Problem)
}

func TestOnlyValuesAndInputsArePassedOn(t *testing.T) {
	read := ReadPreRun("export KUBECONFIG=k HTTPS_PROXY=p CLOUDPILOT_CONSOLE_URL=u CLOUDPILOT_PLAN=true "+
		"CLOUDPILOT_ALLOW_VERSION_JUMP=true STORAGE_CLASS=fast CLOUDPILOT_WA_HELM_VALUES=v\n"+
		"ENABLE_NODE_AGENT=true", nil)
	assert.Equal(t, map[string]string{"STORAGE_CLASS": "fast", "CLOUDPILOT_WA_HELM_VALUES": "v"}, read.PassedOn())
}
