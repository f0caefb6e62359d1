package auth

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	maxFailures   = 20
	failureWindow = time.Minute
	// watchedAddresses bounds the memory that strangers can make the console spend.
	watchedAddresses = 4096
)

// Attempt is a key that someone presents.
type Attempt struct {
	Secret string
	From   netip.Addr
	// ByHand is for the sign-in page. Elsewhere the same wrong key counts once, so that a job
	// that retries with a revoked one is still told so.
	ByHand bool
}

// attempts limits this replica's failed sign-ins, for each address.
type attempts struct {
	mu        sync.Mutex
	byAddress *simplelru.LRU[netip.Addr, *tally]
}

type tally struct {
	since time.Time
	// wrong holds the hashes of the keys that have failed since then.
	wrong []string
	// knowsAdminKey is set once the address has presented the configured key.
	knowsAdminKey bool
}

func newAttempts() *attempts {
	byAddress, _ := simplelru.NewLRU[netip.Addr, *tally](watchedAddresses, nil) // It fails only for a size of zero.
	return &attempts{byAddress: byAddress}
}

// fail counts a wrong key, and refuses the attempt if it is past the limit.
func (a *attempts) fail(attempt Attempt, now time.Time) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	past, key := a.of(attempt.From, now), string(hash(attempt.Secret))
	switch {
	case !attempt.ByHand && slices.Contains(past.wrong, key):
	case len(past.wrong) >= maxFailures:
		return past.refusal(now)
	default:
		past.wrong = append(past.wrong, key)
	}
	return nil
}

// admitConfigured decides on the key from the environment. A person chose that one, so it might be guessed, and past the limit
// it must look like any wrong one. Other keys always pass: a neighbour behind the same proxy must not lock their owners out.
func (a *attempts) admitConfigured(from netip.Addr, now time.Time) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	past := a.of(from, now)
	if len(past.wrong) >= maxFailures && !past.knowsAdminKey {
		return past.refusal(now)
	}
	past.knowsAdminKey = true
	return nil
}

func (a *attempts) of(from netip.Addr, now time.Time) *tally {
	if from.Is6() {
		// One host may have a whole /64.
		from = netip.PrefixFrom(from, 64).Masked().Addr()
	}
	past, ok := a.byAddress.Get(from)
	if !ok {
		past = &tally{}
		a.byAddress.Add(from, past)
	}
	if len(past.wrong) == 0 || now.Sub(past.since) >= failureWindow {
		past.since, past.wrong = now, nil
	}
	return past
}

func (t *tally) refusal(now time.Time) error {
	wait := t.since.Add(failureWindow).Sub(now).Truncate(time.Second) + time.Second
	return refusal.BusyFor(wait, "Sign-in has failed %d times within a minute from your address. Check the key, and try again in %s.", maxFailures, wait)
}
