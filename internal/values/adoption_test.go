package values_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestProfileAddsNothingToAnAdoptedRelease(t *testing.T) {
	t.Parallel()
	recipe := values.Recipe{Filled: values.Tree{"tag": "${clusterName}"}, Rules: []values.Rule{
		{Name: "cpu", Layer: values.Generated, Values: values.Tree{"cpu": "1", "zone": "${clusterLocation}"}},
		{Name: "name", Layer: values.Explicit, Values: values.Tree{"name": "${clusterName}"}},
		{Name: "role", Layer: values.Explicit, When: values.Identity, Values: values.Tree{"role": "${identity}"}},
	}}
	record := values.Record{values.ClusterName: "prod", values.ClusterLocation: "a"}
	for name, c := range map[string]struct {
		live       string
		edited     values.Record
		newerChart bool
		agreeing   []string
		want       string
	}{
		"NoValues":       {live: "{}", want: "{}"},
		"AnotherName":    {live: "{name: real, cpu: 2}", want: "{name: real, cpu: 2}"},
		"Agrees":         {live: "{name: prod, cpu: 2, zone: b}", agreeing: []string{"cpu", "name"}, want: "{name: prod, cpu: 2, zone: b}"},
		"IdentityIsSet":  {live: "{role: old}", edited: values.Record{values.Identity: "new"}, want: "{role: new}"},
		"LocationIsSet":  {live: "{}", edited: values.Record{values.ClusterLocation: "b"}, want: "{}"},
		"ChartIsAnother": {live: "{}", newerChart: true, want: "{tag: prod}"},
	} {
		var live, want values.Tree
		require.NoError(t, yaml.Unmarshal([]byte(c.live), &live))
		require.NoError(t, yaml.Unmarshal([]byte(c.want), &want))
		agreeing, _ := recipe.Compare(record, live)
		require.Equal(t, c.agreeing, agreeing, name)

		now := maps.Clone(record)
		maps.Copy(now, c.edited)
		install := values.Install{Record: now, Adoption: &values.Adoption{Rules: agreeing, Record: record}, AsAdopted: !c.newerChart}
		require.Equal(t, want, recipe.Layers(install).Around(live), name)
	}
}
