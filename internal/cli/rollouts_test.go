package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestAStageIsASelectorAndItsRules(t *testing.T) {
	t.Parallel()
	for text, wanted := range map[string]api.RolloutStageDraft{
		"":        {Selector: new("")},
		":manual": {Selector: new(""), Manual: new(true)},
		"env=prod,team in (a,b):max-parallel=2: soak=10m": {
			Selector: new("env=prod,team in (a,b)"), MaxParallel: new(2), Soak: new("10m"),
		},
		"soak in (long):maxParallel=1": {Selector: new("soak in (long)"), MaxParallel: new(1)},
	} {
		stage, err := parseStage(text)
		require.NoError(t, err)
		assert.Equal(t, wanted, stage)
	}
	for text, cause := range map[string]string{
		"env=dev,soak=10m": "colon", "env=dev,manual": "colon", "env=dev:soak": "soak=10m",
		"a:manual=false": "once each", "a:soak=1m:soak=2m": "once each", "a:max-parallel=two": "whole number",
	} {
		_, err := parseStage(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestARolloutsFileIsReadAsItWasTyped(t *testing.T) {
	t.Parallel()
	read := func(text string) (api.NewRollout, string) {
		var said strings.Builder
		wanted, err := readRollout(&Session{In: strings.NewReader(text), Err: &said}, fileArgument{"-"})
		if err != nil {
			said.WriteString(err.Error())
		}
		return wanted, said.String()
	}
	for _, text := range []string{
		"\uFEFFchange:\r\n  targetRelease: 1.10\r\n\r\nstages:\r\n" +
			"- selector: '!canary'\r\n  maxParallel: 010\r\n- {}\r\n",
		"{\n\t\"change\": {\"targetRelease\": \"1.10\"},\n" +
			"\t\"stages\": [{\"selector\": \"!canary\", \"maxParallel\": 10}, {}]\n}",
	} {
		wanted, said := read(text)
		require.Empty(t, said)
		require.Equal(t, api.NewRollout{
			Change: api.RolloutChange{TargetRelease: new("1.10")},
			Stages: []api.RolloutStageDraft{{Selector: new("!canary"), MaxParallel: new(10)}, {}},
		}, wanted)
	}
	const change = "change: {targetRelease: 1.2.0}\n"
	for text, cause := range map[string]string{
		"": "needs change and stages",
		// Each of these three would otherwise be a stage of every cluster.
		change + "stages:\n- selector:\n":         "<stdin>:3:3: error: stages[0].selector has no value",
		change + "stages:\n- selector: !canary\n": "<stdin>:3:13: error: stages[0].selector must be in quotes",
		change + "stages:\n-\n- manual: true\n":   "stages[0] is empty",
		change + "stages:\n- maxparallel: 2\n":    "Did you mean maxParallel",
		change + "stages: env=dev\n":              "must be a list",
	} {
		_, said := read(text)
		assert.Contains(t, said, cause)
	}
}
