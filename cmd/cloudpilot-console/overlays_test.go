package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestOverlayVerbs(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	const manifest = `
kind: NodeOverlay
metadata: {name: spot}
spec:
  requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]
  priceAdjustment: "-25%"
  capacity: {example.com/device: 2000000}
  weight: 10
`
	u.piping(manifest+"\nweight: 10\n").run(1, "overlays import prod", "weight is outside spec")
	refused := u.piping(strings.Replace(manifest, "-25%", "25%", 1)).run(1, "overlays import prod", "nothing was saved")
	require.Regexp(t, `^error: NodeOverlay spot: spec.priceAdjustment `, refused)
	u.write("overlays.yaml", manifest)
	require.Empty(t, u.run(0, "overlays import prod overlays.yaml", "revision 1"))
	require.Regexp(t, `^NAME .*\nspot +10 +-25% +example.com/device\n$`, u.run(0, "overlays list prod"))
	require.Contains(t, u.run(0, "overlays get prod spot"), "example.com/device: 2000000")

	outcome := decoded[api.OverlayOutcome](u, 0, "overlays preview prod --price 2 --label karpenter.sh/capacity-type=spot --label team=a")
	require.Equal(t, []any{1.5, new("spot")}, []any{outcome.Price, outcome.PricedBy})

	export := u.run(0, "overlays export prod")
	u.run(0, "overlays delete prod spot", "revision 2")
	u.run(1, "overlays get prod spot", "no NodeOverlay")
	u.piping(export).run(0, "overlays import prod", "revision 3")
}
