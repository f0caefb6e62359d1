package settings

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestAdoptionLastsUntilItsValuesAreCleared(t *testing.T) {
	t.Parallel()
	adopted := Settings{}.Adopting(component.NA, "a: b", values.Adoption{}).Adopting(component.WA, "# none", values.Adoption{})
	for text, lasts := range map[string]bool{"c: d": true, "\n": false} {
		var draft Draft
		draft.SetText(check.NAValues, text)
		after := draft.ApplyTo(adopted)
		require.Equal(t, lasts, after.Adopted[component.NA] != nil, text)
		require.NotNil(t, after.Adopted[component.WA])
	}
	require.Len(t, adopted.Adopted, 2)
}

func TestAdoptionNarrowsManageCRDsOnlyIfItTurnedThatOff(t *testing.T) {
	t.Parallel()
	owned := values.Adoption{CRDOwner: "karpenter-crd"}
	byAdoption := Settings{}.Adopting(component.NA, "a: b", owned).Adopting(component.NA, "a: c", owned)
	require.False(t, byAdoption.ManagesCRDs())
	require.NotEmpty(t, byAdoption.Adopted[component.NA].CRDOwner)
	byUser := Settings{ManageCRDs: new(false)}.Adopting(component.NA, "a: b", owned)
	require.Empty(t, byUser.Adopted[component.NA].CRDOwner)
}
