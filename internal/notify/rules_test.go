package notify

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextIsOneLineWithNoMarkup(t *testing.T) {
	t.Parallel()
	for given, wanted := range map[string]string{
		"Cluster prod_eu-1 (Zürich) is unhealthy.": "Cluster prod_eu-1 (Zürich) is unhealthy.",
		"a\r\nb\u2028c\x00d\u202ee\t":              "a b c d e",
		"<!channel> <@U1> @everyone":               "‹!channel› ‹＠U1› ＠everyone",
		"[docs](https://a.example)":                "[docs] (https:∕∕a.example)",
		strings.Repeat("é", 2000):                  strings.Repeat("é", 999) + "…",
	} {
		assert.Equal(t, wanted, plainLine(given))
	}
}

func TestTextEndsInALinkToItsPage(t *testing.T) {
	t.Parallel()
	id := uuid.New()
	for link, data := range map[string]Data{
		"": {},
		"https://console/clusters/" + id.String():             {ClusterID: id},
		"https://console/clusters/" + id.String() + "/runs/7": {ClusterID: id, RunID: 7},
		"https://console/rollouts/3":                          {ClusterID: id, RunID: 7, RolloutID: 3},
	} {
		assert.Equal(t, strings.TrimSpace("Text. "+link), newSender("https://console").withLink(Event{Text: "Text.", Data: data}))
	}
}

func TestRetriesBeginWithinSecondsAndLastForDays(t *testing.T) {
	t.Parallel()
	start := time.Now()
	delivery, waits := Delivery{Status: Pending, CreatedAt: start}, []time.Duration{}
	at := start
	for {
		if delivery = delivery.after(Attempt{At: at, Error: "no"}); delivery.Status != Pending {
			break
		}
		waits, at = append(waits, delivery.NextAttemptAt.Sub(at)), *delivery.NextAttemptAt
	}
	require.Equal(t, Failed, delivery.Status)
	require.Nil(t, delivery.NextAttemptAt)
	require.InEpsilonSlice(t, []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}, waits[:3], 0.11)
	require.InEpsilon(t, time.Hour, waits[len(waits)-1], 0.11)
	require.GreaterOrEqual(t, at.Sub(start), 72*time.Hour)
}

func TestAWebhookGetsItsShareOfTheWorkersAndNoMore(t *testing.T) {
	t.Parallel()
	var workers limiter
	busy, releases := uuid.New(), []func(){}
	for _, webhook := range []uuid.UUID{busy, busy, busy, busy, uuid.New()} {
		release, ok := workers.acquire(webhook)
		require.True(t, ok)
		releases = append(releases, release)
	}
	_, ok := workers.acquire(busy)
	require.False(t, ok)

	releases[0]()
	releases[0], ok = workers.acquire(busy)
	require.True(t, ok)
	for _, release := range releases {
		release()
	}
	require.Empty(t, workers.byWebhook)
}

func TestAnAttemptGivesItsCauseAndQuotesNothing(t *testing.T) {
	t.Parallel()
	receiver := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.URL.Path {
		case "/hangs":
			<-r.Context().Done()
		case "/garbles":
			if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				_, _ = fmt.Fprintf(conn, "%s\r\n\r\n", r.URL)
				_ = conn.Close()
			}
		case "/redirects":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case "/refuses":
			http.Error(w, r.URL.String(), http.StatusForbidden)
		case "/streams":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	})
	plain, untrusted := httptest.NewServer(receiver), httptest.NewUnstartedServer(receiver)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(plain.Close)
	t.Cleanup(untrusted.Close)

	for address, cause := range map[string]string{
		plain.URL + "/streams":   "",
		plain.URL + "/hangs":     "The receiver did not answer within 10 seconds.",
		plain.URL + "/garbles":   "The connection failed, or ended without a valid answer.",
		plain.URL + "/redirects": "The receiver answered 307, and redirects are not followed.",
		plain.URL + "/refuses":   "The receiver answered 403.",
		untrusted.URL:            "The receiver's certificate is not trusted, has expired or is for another name.",

		strings.Replace(plain.URL, "http", "https", 1): "The address starts with https, and the receiver speaks plain HTTP.",
	} {
		from := newSender("")
		if strings.HasSuffix(address, "/hangs") {
			from.client.Timeout = 10 * time.Millisecond
		}
		attempt, err := from.send(t.Context(), address+"?token=hunter2", newSecret(), Delivery{})
		require.NoError(t, err)
		assert.Equal(t, cause, attempt.Error, address)
	}
	assert.Equal(t, "The connection was refused.", explain(&net.OpError{Err: syscall.ECONNREFUSED}))
	assert.Equal(t, "The receiver's host name could not be resolved.", explain(&net.OpError{Err: &net.DNSError{}}))

	stopping, stop := context.WithCancel(t.Context())
	stop()
	_, err := newSender("").send(stopping, plain.URL+"?token=hunter2", newSecret(), Delivery{})
	require.EqualError(t, err, "context canceled", "a console that stops is no failure of the receiver")
}
