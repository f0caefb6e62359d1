package plaintext

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSomeCountsWhatItLeavesOut(t *testing.T) {
	names := []string{"a", "b", "c"}
	require.Equal(t, "a, b, c", Some(names, 3, 3))
	require.Equal(t, "a, b and 1 more", Some(names, 2, 3))
	require.Equal(t, "a, b, c and 7 more", Some(names, 5, 10))
}

func TestCollapse(t *testing.T) {
	require.Equal(t, "a b c", Collapse(" a\r\n\tb  c\n"))
}

func TestIsPrintable(t *testing.T) {
	require.True(t, IsPrintable("é 東京"))
	for _, text := range []string{"a\n", "a\u00a0b", "a\u200bb", "caf\xe9"} {
		require.False(t, IsPrintable(text), "%q", text)
	}
}

func TestLowerASCIIKeepsOtherBytes(t *testing.T) {
	require.Equal(t, "az\u212aÉ\xff", LowerASCII("AZ\u212aÉ\xff"))
}
