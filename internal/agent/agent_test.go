package agent

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

func TestBackoffGrowsToItsCapAndHasJitter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		interval time.Duration
		failures int
		longest  time.Duration
	}{
		{time.Second, 1, 2 * time.Second}, {time.Second, 3, 8 * time.Second}, {time.Second, 1000, 10 * time.Second},
		{time.Minute, 1000, 5 * time.Minute}, {protocol.MaxInterval, 1000, protocol.MaxInterval},
	} {
		pauses := map[time.Duration]bool{}
		for range 20 {
			pause := backoff(c.interval, c.failures)
			require.True(t, pause > c.longest/2 && pause <= c.longest, "%v after %+v", pause, c)
			pauses[pause] = true
		}
		require.Greater(t, len(pauses), 1)
	}
}

func TestAgentTakesOnlyVariablesThatChangeNoValue(t *testing.T) {
	t.Parallel()
	made, err := New(Config{Variables: map[string]string{
		KeyVariable: "a-key", "CLOUDPILOT_PLAN": "true", "CLOUDPILOT_NA_HELM_VALUES": "a: 1",
		"CLOUDPILOT_TIMEOUT": "5", "TEAM": "a",
	}})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"CLOUDPILOT_TIMEOUT": "5", "TEAM": "a"}, made.Variables)

	_, err = New(Config{Variables: map[string]string{"CLOUDPILOT_TIMEOUT": "5m"}})
	require.ErrorContains(t, err, "CLOUDPILOT_TIMEOUT must be a whole number")
}

// startAgent returns one whose console gives an answer to each call, with work if it is a success.
func startAgent(t *testing.T, log *strings.Builder, answer func(protocol.CheckIn) (status int)) *Agent {
	t.Helper()
	console := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var report protocol.CheckIn
		_ = json.NewDecoder(r.Body).Decode(&report) // An agent that stops may cut its request short.
		status, reply := answer(report), protocol.CheckedIn{Work: &protocol.Work{Token: "a-token"}}
		w.WriteHeader(status)
		envelope := map[string]any{"code": status, "message": http.StatusText(status), "data": reply}
		_ = json.NewEncoder(w).Encode(envelope)
	}))
	t.Cleanup(console.Close)
	made, err := New(Config{ConsoleURL: console.URL, Interval: time.Millisecond, Log: zerolog.New(log)})
	require.NoError(t, err)
	return made
}

func TestAgentOutlastsAnOutageAndARefusedKeyAndSaysEachOnce(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	answers := make(chan int, 4)
	for _, status := range []int{503, 503, 401, 401} {
		answers <- status
	}
	var log strings.Builder
	agent := startAgent(t, &log, func(protocol.CheckIn) int {
		select {
		case status := <-answers:
			return status
		default:
			stop()
			return http.StatusUnauthorized
		}
	})

	agent.Run(ctx)

	require.Equal(t, 1, strings.Count(log.String(), "The check-in failed"), log.String())
	require.Equal(t, 1, strings.Count(log.String(), "The console refuses CONSOLE_API_KEY"), log.String())
	require.HTTPSuccess(t, agent.Probes().ServeHTTP, http.MethodGet, "/healthz", nil)
	require.HTTPError(t, agent.Probes().ServeHTTP, http.MethodGet, "/readyz", nil)
}

func TestAgentTakesNoWorkRightAfterAnOutage(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	agent := startAgent(t, &log, func(protocol.CheckIn) int { return http.StatusOK })
	agent.failures = 1

	require.NoError(t, agent.turn(t.Context()))

	require.NotContains(t, log.String(), "Start the run")
}

func TestAgentReportsDuringSlowWork(t *testing.T) {
	t.Parallel()
	reports := make(chan protocol.CheckIn, 2)
	agent := startAgent(t, &strings.Builder{}, func(report protocol.CheckIn) int {
		select {
		case reports <- report:
		default:
		}
		return http.StatusOK
	})

	defer agent.reportMeanwhile(t.Context())()

	require.True(t, (<-reports).Busy)
	require.True(t, (<-reports).Busy)
}
