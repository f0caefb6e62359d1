package cluster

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

func oneTurn() *turns {
	return &turns{running: make(chan struct{}, 1), admitted: make(chan struct{}, 1)}
}

func TestSaveGoesBeforeTheWaitingChecks(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		turns := oneTurn()
		done, err := turns.take(t.Context(), impatient)
		require.NoError(t, err)
		var order []patience
		for _, waits := range append(slices.Repeat([]patience{impatient}, maxWaitingChecks), patient) {
			go func() {
				if done, err := turns.take(t.Context(), waits); assert.NoError(t, err) {
					order = append(order, waits)
					done()
				}
			}()
			synctest.Wait()
		}
		_, err = turns.take(t.Context(), impatient)
		require.True(t, refusal.Busy.Is(err))
		require.Empty(t, order)

		done()
		synctest.Wait()
		require.Len(t, order, maxWaitingChecks+1)
		require.Equal(t, patient, order[0])
	})
}

func TestCheckThatWaitsTooLongIsBusyAndKeepsNoPlace(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		turns := oneTurn()
		for _, running := range []patience{patient, impatient, impatient} {
			done, err := turns.take(t.Context(), running)
			require.NoError(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			_, err = turns.take(ctx, impatient)
			cancel()
			require.True(t, refusal.Busy.Is(err))
			require.Zero(t, turns.waiting.Load())
			done()
		}
	})
}
