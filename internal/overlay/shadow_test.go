package overlay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

func TestAnOverlayThatAlwaysLosesIsShadowed(t *testing.T) {
	t.Parallel()
	const capacityType, light, heavy, heavier = "karpenter.sh/capacity-type", `, price: "1"`, `, price: "2", weight: 2`, `, price: "3", weight: 3`
	const all = "requirements: []"
	for name, test := range map[string]struct {
		own    string
		others []string
		// by is "" if the overlay keeps an effect.
		by string
	}{
		"by one that matches everything": {when("a", "In", "x") + light, []string{all + heavy}, "o0"},
		"by a wider list":                {when("a", "In", "x") + light, []string{when("a", "In", "x", "y") + heavy}, "o0"},
		"by a wider range":               {when("cpu", "Gt", "8") + light, []string{when("cpu", "Gte", "9") + heavy}, "o0"},
		"by two together": {
			all + light, []string{when(capacityType, "In", "spot") + heavy, when(capacityType, "NotIn", "spot") + heavier, when("a", "Exists")}, "o0 or o1",
		},
		"price and capacity":         {all + light + ", capacity: {gpu: 1}", []string{all + heavy, all + ", capacity: {gpu: 2}, weight: 9"}, "o0 or o1"},
		"a narrower list":            {when("a", "In", "x", "y") + light, []string{when("a", "In", "x") + heavy}, ""},
		"a narrower range":           {when("cpu", "Gt", "8") + light, []string{when("cpu", "Gt", "9") + heavy}, ""},
		"a label that may be absent": {when("a", "NotIn", "x") + light, []string{when("a", "Exists") + heavy}, ""},
		"a value that is no number":  {when("a", "Exists") + light, []string{when("a", "Gt", "1") + heavy, when("a", "Lt", "5") + heavier}, ""},
		"capacity that stays":        {all + light + ", capacity: {gpu: 1}", []string{all + heavy}, ""},
		"a lighter one":              {all + heavier, []string{all + heavy}, ""},
		"one that may be dropped":    {all + light, []string{all + heavy, when("a", "Exists") + heavy}, ""},
	} {
		set := overlay.Set{"own": specOf(t, test.own)}
		for i, other := range test.others {
			set[fmt.Sprint("o", i)] = specOf(t, other)
		}
		var by string
		for _, finding := range set.Shadowed("", nil) {
			if rest, isOwn := strings.CutPrefix(finding.Message, "NodeOverlay own "); isOwn {
				_, by, _ = strings.Cut(strings.Split(rest, ".")[0], "by weight to ")
			}
		}
		assert.Equal(t, test.by, by, name)
	}
}

func TestShadowingFollowsTheVersionAndTheOverlayThatIsSaved(t *testing.T) {
	t.Parallel()
	set := overlay.Set{"heavy": specOf(t, "capacity: {device: 8}, weight: 2"), "light": specOf(t, "capacity: {device: 1}"), "other": specOf(t, `price: "1"`)}
	require.Contains(t, set.Shadowed("heavy", nil)[0].Message, "NodeOverlay light never")
	require.Contains(t, set.Shadowed("heavy", olderCRD(t))[0].Message, "NodeOverlay heavy never")
	require.Empty(t, set.Shadowed("other", nil))
}
