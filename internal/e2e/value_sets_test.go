package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func (s *scene) putSet(name string, fields object) {
	s.tb.Helper()
	s.console.Call(http.MethodPut, "/value-sets/"+name, fields).Expect(http.StatusOK)
}

func (s *scene) label(labels object) {
	s.tb.Helper()
	s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"labels": labels}).Expect(http.StatusOK)
}

func TestValueSetsReachTheClusterAsTheyWerePreviewed(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	tolerating := func(key string) string { return "tolerations+: [{key: '" + key + "', operator: Exists}]\n" }
	tolerated := func() string { return s.liveField(optimizerDeployment, ".spec.template.spec.tolerations[*].key") }
	s.label(object{"env": "prod", "team": "a"})
	s.putSet("base", object{"naValues": tolerating("base") + "replicas: 1"})
	s.putSet("a-team", object{"selector": "env=prod", "priority": 1, "naValues": tolerating("team-${labels.team}")})

	s.run(installNA, useShell).succeeds("shell installer")
	require.Equal(t, "CriticalAddonsOnly base team-a", tolerated())
	s.requireConditions()

	copied := s.command(upgrade)
	s.label(object{"team": "b"})
	s.putSet("base", object{"naValues": tolerating("newer") + "replicas: 1"})
	s.paste(copied).fails("This command is stale")
	s.paste(copied, planOnly, "CLOUDPILOT_ALLOW_STALE=true").succeeds("The objects of the release stay as they are.")
	s.requireConditions("pending")

	s.run(upgrade).succeeds()
	require.Equal(t, "CriticalAddonsOnly newer team-b", tolerated())
	s.requireConditions()

	s.console.Call(http.MethodPatch, "/clusters/"+s.id+"?force=true", object{"labels": object{"team": nil}}).
		Expect(http.StatusOK)
	s.unchangedBy(func() { s.run(upgrade).fails("a-team", "${labels.team}") })
}
