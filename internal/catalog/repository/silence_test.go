package repository

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAServerThatSendsNothingIsGivenUp(t *testing.T) {
	t.Parallel()
	// The clock in here moves on whenever everything waits.
	synctest.Test(t, func(t *testing.T) {
		d, err := newDownload(Source{Repository: "http://127.0.0.1/charts", Name: "demo", Version: "1.0.0"})
		require.NoError(t, err)
		d.transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, server) }()
			return client, nil
		}
		start := time.Now()

		_, err = d.fromIndex(t.Context())

		require.ErrorContains(t, err, "timed out")
		require.Equal(t, answerTimeout, time.Since(start))
	})
}
