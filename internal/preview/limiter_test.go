package preview

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// taking is a check that needs some time, and stops when its context ends.
func taking(needed time.Duration, finished func()) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(needed):
			finished()
		case <-ctx.Done():
		}
		return nil
	}
}

func TestSaveGoesBeforeTheWaitingChecks(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := newLimiter(1)
		order := make(chan Priority, maxWaitingChecks+2)
		for _, priority := range append(slices.Repeat([]Priority{Draft}, maxWaitingChecks+1), Save) {
			go func() {
				assert.NoError(t, limiter.run(t.Context(), uuid.New(), priority, taking(time.Millisecond, func() { order <- priority })))
			}()
			synctest.Wait()
		}
		require.True(t, refusal.Busy.Is(limiter.run(t.Context(), uuid.New(), Draft, nil)))

		time.Sleep(time.Minute)
		require.Len(t, order, maxWaitingChecks+2)
		require.Equal(t, []Priority{Draft, Save}, []Priority{<-order, <-order})
	})
}

func TestSlowChecksOfOneClusterDoNotHoldUpAnothersSave(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter, slow := newLimiter(1), uuid.New()
		finished := make(chan bool, 40)
		for _, priority := range slices.Repeat([]Priority{Draft, Save}, cap(finished)/2) {
			go func() {
				assert.NoError(t, limiter.run(t.Context(), slow, priority, taking(5*time.Second, func() { finished <- true })))
			}()
		}
		for range 100 {
			synctest.Wait()
			began := time.Now() // The bubble's clock, which counts only waiting.
			require.NoError(t, limiter.run(t.Context(), uuid.New(), Save, taking(0, func() {})))
			require.LessOrEqual(t, time.Since(began), 2*quickTime)
			time.Sleep(3 * time.Second)
		}
		require.Len(t, finished, cap(finished), "each slow check gets its time")
	})
}

func TestCheckThatCannotBeStoppedDoesNotHoldUpAnothersSave(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter, began := newLimiter(1), time.Now()
		go func() {
			stuck := func(context.Context) error { time.Sleep(time.Minute); return nil }
			assert.NoError(t, limiter.run(t.Context(), uuid.New(), Save, stuck))
		}()
		synctest.Wait()
		require.NoError(t, limiter.run(t.Context(), uuid.New(), Save, taking(0, func() {})))
		require.Equal(t, quickTime, time.Since(began))
		time.Sleep(time.Hour)
	})
}

func TestCheckEndsWhenItsCallerLeavesAndKeepsNoPlace(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter, cluster := newLimiter(1), uuid.New()
		for _, patience := range []time.Duration{quickTime / 2, time.Minute} {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			errs := make(chan error)
			for _, priority := range []Priority{Save, Save, Draft, Draft} {
				go func() { errs <- limiter.run(ctx, cluster, priority, taking(time.Hour, t.Fail)) }()
			}
			for range 4 {
				require.Error(t, <-errs)
			}
			require.Zero(t, int(limiter.waiting.Load())+len(limiter.quick)+len(limiter.slow)+len(limiter.admitted)+len(limiter.queues))
		}
	})
}
