package fleet

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheIndexIsNotAskedForWordsThatEveryClusterHas(t *testing.T) {
	t.Parallel()
	sample := []string{"eks-prod-01 us-west-2", "eks-dev-01 us-west-2", "eks-prod-02 us-east-2"}
	for search, want := range map[string]string{
		"EKS-prod-02": "%%-prod-02%", "ek": "%ek%", "us-west-2": "%%-west-%%", `eks_5%\us`: `%%\_5\%\\%%`,
	} {
		require.Equal(t, want, patternWithout(search, sample))
	}
}
