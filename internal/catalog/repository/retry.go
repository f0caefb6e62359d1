package repository

import (
	"net/http"
	"strconv"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

// maxRetries lets the default backoff wait about eight seconds in all.
const maxRetries = 5

// withRetries sends a request again while it is answered with 429 or 5xx.
func withRetries(base http.RoundTripper) http.RoundTripper {
	return &retry.Transport{Base: base, Policy: func() retry.Policy { return retryPolicy{} }}
}

// retryPolicy differs from oras's default, which cuts Retry-After to three seconds and waits past the deadline.
type retryPolicy struct{}

// Retry returns how long to wait before the next attempt, or a negative time if there is none.
func (retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	const giveUp = -1
	if err != nil || attempt >= maxRetries || !isTransient(response.StatusCode) {
		return giveUp, nil
	}
	wait, told := retryAfter(response.Header.Get("Retry-After"))
	if !told {
		wait = retry.DefaultBackoff(attempt, nil)
	}
	// The server's answer tells the admin more than a timeout would.
	if deadline, ok := response.Request.Context().Deadline(); ok && wait >= time.Until(deadline) {
		return giveUp, nil
	}
	return wait, nil
}

func isTransient(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// retryAfter reads the header, which holds seconds or a date.
func retryAfter(header string) (wait time.Duration, told bool) {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	// A date that has passed says only that the two clocks differ.
	date, err := http.ParseTime(header)
	wait = time.Until(date)
	return wait, err == nil && wait > 0
}
