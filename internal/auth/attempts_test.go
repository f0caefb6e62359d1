package auth

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLimitCoversAnIPv6NetworkAndEndsWithItsMinute(t *testing.T) {
	t.Parallel()
	limit, began := newAttempts(), time.Unix(0, 0)
	guess := func(host int, after time.Duration) error {
		return limit.fail(Attempt{Secret: fmt.Sprint(host), From: netip.MustParseAddr(fmt.Sprintf("2001:db8::%x", host))}, began.Add(after))
	}
	for host := range maxFailures {
		require.NoError(t, guess(host, time.Duration(host)*time.Second))
	}
	require.ErrorContains(t, guess(100, 44500*time.Millisecond), "try again in 16s")
	require.NoError(t, limit.fail(Attempt{Secret: "other", From: netip.MustParseAddr("2001:db8:0:1::1")}, began))
	require.NoError(t, guess(100, failureWindow))
}
