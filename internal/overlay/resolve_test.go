package overlay_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

func TestConflictsNeedEqualWeightsAndACommonInstance(t *testing.T) {
	t.Parallel()
	const price, device = `, price: "1"`, ", capacity: {device: 1}"
	all := "requirements: []"
	for _, c := range []struct{ a, z, over string }{
		{all + price, all + `, priceAdjustment: "+1"`, "the price"},
		{all + price + ", weight: 5", all + price + ", weight: 5", "the price"},
		{all + price + ", weight: 5", all + price, ""},
		{all + price, all + device, ""},
		{all + device, all + device, "the capacity device"},
		{all + device, all + ", capacity: {other: 1}", ""},
		{when("a", "In", "x") + price, when("b", "In", "y") + price, "the price"},
		{when("a", "In", "x", "y") + price, when("a", "NotIn", "x") + price, "the price"},
		{when("a", "In", "x") + price, when("a", "In", "y") + price, ""},
		{when("a", "Exists") + price, when("a", "DoesNotExist") + price, ""},
		{when("a", "NotIn", "x") + price, when("a", "DoesNotExist") + price, "the price"},
		{when("a", "Gt", "4") + price, when("a", "Lt", "5") + price, ""},
		{when("a", "Gt", "4") + price, when("a", "Lte", "5") + price, "the price"},
		{when("a", "Gt", "4") + price, when("a", "NotIn", "5", "6") + price, "the price"},
		{when(capacityType, "NotIn", "spot") + price, when(capacityType, "NotIn", "on-demand", "reserved") + price, ""},
		{when(zone, "In", "x") + price, when(zone, "In", "y") + price, ""},
		{when(zone, "In", "x") + device, when(zone, "In", "y") + device, "the capacity device"},
	} {
		set := overlay.Set{"a": specOf(t, c.a), "z": specOf(t, c.z)}
		findings := set.Conflicts("")
		if c.over == "" {
			require.Empty(t, findings, c)
			continue
		}
		require.Len(t, findings, 1, c)
		require.False(t, findings[0].IsError())
		require.Contains(t, findings[0].Message, "set "+c.over+" of one instance. Karpenter would then drop a whole")
		require.Equal(t, findings, set.Conflicts("z"))
		require.Empty(t, set.Conflicts("other"))
	}
}

func TestPriceArithmetic(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]float64{
		"": 2, `price: "0"`: 0, `price: "3.5"`: 3.5, `priceAdjustment: "+.5"`: 2.5, `priceAdjustment: "-0.5"`: 1.5, `priceAdjustment: "-3"`: 0,
		`priceAdjustment: "+150%"`: 5, `priceAdjustment: "-25%"`: 1.5, `priceAdjustment: "-100%"`: 0,
	} {
		require.InDelta(t, want, overlay.Set{"a": specOf(t, fields)}.Resolve(nil, 2, nil).Price, 0, fields)
	}
}

func TestRequirementsMatchLabels(t *testing.T) {
	t.Parallel()
	labels := map[string]string{"cpu": "8", "family": "m5"}
	for want, specs := range map[int][]string{
		1: {
			when("family", "In", "c5", "m5"), when("family", "NotIn", "c5"), when("family", "Exists"), when("absent", "NotIn", "a"), when("absent", "DoesNotExist"),
			when("cpu", "Gt", "7"), when("cpu", "Gte", "8"), when("cpu", "Lt", "10"), when("cpu", "Lte", "8"),
		},
		0: {
			when("family", "In", "c5"), when("family", "NotIn", "m5"), when("family", "DoesNotExist"), when("absent", "In", ""), when("absent", "Exists"),
			when("cpu", "Gt", "8"), when("cpu", "Lt", "8"), when("family", "Lt", "8"), when("absent", "Lt", "8"),
		},
	} {
		for _, fields := range specs {
			require.Len(t, overlay.Set{"a": specOf(t, fields)}.Resolve(labels, 1, nil).Matching, want, fields)
		}
	}
}

func TestTheHeaviestPriceWinsAndATieDropsTheEarlierName(t *testing.T) {
	t.Parallel()
	set := overlay.Set{
		"elsewhere": specOf(t, when("a", "Exists")+`, price: "9", weight: 99`),
		"unpriced":  specOf(t, "capacity: {device: 1}, weight: 50"),
		"heavy":     specOf(t, `priceAdjustment: "-50%", weight: 10`),
		"a":         specOf(t, `price: "7", capacity: {lost: 1}`),
		"z":         specOf(t, `priceAdjustment: "+1", capacity: {kept: 2Gi}`),
	}
	require.Equal(t, overlay.Outcome{
		Price: 2, PricedBy: "heavy", Matching: []string{"unpriced", "heavy", "z", "a"}, Dropped: []string{"a"},
		Capacity: map[string]overlay.Amount{"device": {Quantity: "1", SetBy: "unpriced"}, "kept": {Quantity: "2Gi", SetBy: "z"}},
	}, set.Resolve(nil, 4, nil))
	delete(set, "heavy")
	require.Equal(t, "z", set.Resolve(nil, 4, nil).PricedBy)
}

func TestWhoseCapacityWinsDependsOnTheVersion(t *testing.T) {
	t.Parallel()
	set := overlay.Set{"heavy": specOf(t, "capacity: {device: 8}, weight: 2"), "light": specOf(t, "capacity: {device: 1}, weight: 1")}
	require.Equal(t, "heavy", set.Resolve(nil, 1, nil).Capacity["device"].SetBy)
	require.Equal(t, "light", set.Resolve(nil, 1, olderCRD(t)).Capacity["device"].SetBy)
}
