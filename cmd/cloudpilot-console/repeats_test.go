package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestRepeatedFlags(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]struct{ refused, warned string }{
		"audit --cluster a --cluster b":                              {refused: "--cluster"},
		"audit --cluster=a --limit 3 --cluster a --cluster=b --json": {refused: "--cluster"},
		"audit --cluster= --cluster a":                               {refused: "--cluster"},
		"keys create --role viewer ci --role admin":                  {refused: "--role"},
		"--json clusters list --json=false":                          {refused: "--json"},
		"settings set prod --auto-upgrade --auto-upgrade=false":      {refused: "--auto-upgrade"},
		"audit --cluster a --cluster=a --limit 1 --limit=1":          {},
		"--json clusters list --json":                                {},
		"settings set prod --unset channel --unset pre-run":          {},
		"--api-key hunter1 clusters list --api-key hunter2":          {refused: "--api-key"},
		"clusters delete prod -yy --yes":                             {},
		"clusters delete prod -y --yes=false":                        {refused: "--yes"},
		"clusters delete prod -yy --yes=false":                       {refused: "--yes"},
		"backup x --database-url hunter1 --database-url hunter2":     {warned: "--database-url"},
		"serve --listen 127.0.0.1:1 --samples --listen 127.0.0.1:2":  {warned: "--listen"},
		"serve --samples --samples=false":                            {warned: "--samples"},
	} {
		parsed, err := kong.Must(&program{}).Parse(strings.Fields(line))
		require.NoError(t, err, line)
		var warnings strings.Builder

		err = refuseRepeatedFlags(parsed, &warnings)

		if want.refused == "" {
			require.NoError(t, err, line)
		} else {
			require.ErrorContains(t, err, want.refused+" is given more than once", line)
			require.NotContains(t, err.Error(), "hunter", line)
		}
		require.Equal(t, want.warned != "", warnings.Len() > 0, line)
		require.Contains(t, warnings.String(), want.warned, line)
		require.NotContains(t, warnings.String(), "hunter", line)
	}
}

func TestKeyForTwoClustersIsRefused(t *testing.T) {
	t.Parallel()
	u, console, _ := connect(t)
	console.AddCluster("aws", "staging")
	const create = "keys create ci --role operator --cluster prod --cluster staging"
	require.Empty(t, u.run(2, create, "--cluster is given more than once"))
	require.Len(t, decoded[api.KeyPage](u, 0, "keys list").Items, 1)
}
