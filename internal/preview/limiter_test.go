package preview

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

func oneAtATime() *limiter {
	return &limiter{running: make(chan struct{}, 1), admitted: make(chan struct{}, 1)}
}

func TestSaveGoesBeforeTheWaitingChecks(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := oneAtATime()
		done, err := limiter.acquire(t.Context(), Draft)
		require.NoError(t, err)
		var order []Priority
		for _, priority := range append(slices.Repeat([]Priority{Draft}, maxWaitingChecks), Save) {
			go func() {
				if done, err := limiter.acquire(t.Context(), priority); assert.NoError(t, err) {
					order = append(order, priority)
					done()
				}
			}()
			synctest.Wait()
		}
		_, err = limiter.acquire(t.Context(), Draft)
		require.True(t, refusal.Busy.Is(err))
		require.Empty(t, order)

		done()
		synctest.Wait()
		require.Len(t, order, maxWaitingChecks+1)
		require.Equal(t, Save, order[0])
	})
}

func TestCheckThatWaitsTooLongIsBusyAndKeepsNoPlace(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := oneAtATime()
		for _, running := range []Priority{Save, Draft, Draft} {
			done, err := limiter.acquire(t.Context(), running)
			require.NoError(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			_, err = limiter.acquire(ctx, Draft)
			cancel()
			require.True(t, refusal.Busy.Is(err))
			require.Zero(t, limiter.waiting.Load())
			done()
		}
	})
}
