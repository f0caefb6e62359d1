package memo_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/memo"
)

func TestKeepsTheTextsUsedLastWithinItsSize(t *testing.T) {
	t.Parallel()
	cache, computed := memo.New[int](3000), ""
	get := func(letter string, length int) {
		require.Equal(t, length, cache.Get(strings.Repeat(letter, length), func(text string) int {
			computed += letter
			return len(text)
		}))
	}
	for _, letter := range strings.Split("abacab", "") {
		get(letter, 1000)
	}
	require.Equal(t, "abcb", computed, "two fit, and the one that is in use stays")

	computed = ""
	get("x", 4000)
	get("x", 4000)
	get("a", 1000)
	require.Equal(t, "xx", computed, "a text that can never fit pushes nothing out")
}
