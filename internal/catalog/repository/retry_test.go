package repository

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRetriesWaitAsToldOrBackOff(t *testing.T) {
	t.Parallel()
	const never = -1
	for name, test := range map[string]struct {
		status, attempt int
		retryAfter      string
		want            time.Duration
	}{
		"first backoff":       {502, 0, "", 250 * time.Millisecond},
		"later backoff":       {429, 3, "", 2 * time.Second},
		"seconds":             {429, 0, "20", 20 * time.Second},
		"seconds with a 503":  {503, 0, "7", 7 * time.Second},
		"a date":              {503, 0, "Sat, 01 Jan 2000 00:00:30 GMT", 30 * time.Second},
		"a date that is past": {503, 1, "Fri, 31 Dec 1999 23:00:00 GMT", 500 * time.Millisecond},
		"nonsense":            {429, 1, "-1", 500 * time.Millisecond},
		"past the deadline":   {429, 0, "60", never},
		"the last attempt":    {500, maxRetries, "", never},
		"not transient":       {404, 0, "1", never},
	} {
		// The clock in here stands at the start of the year 2000.
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			wait, err := retryPolicy{}.Retry(test.attempt, &http.Response{
				StatusCode: test.status, Header: http.Header{"Retry-After": {test.retryAfter}},
				Request: httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil),
			}, nil)
			require.NoError(t, err, name)
			require.InEpsilon(t, test.want, wait, 0.11, name)
		})
	}
}
