package app

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyLongWorkGetsTheLongTimeout(t *testing.T) {
	t.Parallel()
	for route, want := range map[string]time.Duration{
		"PUT /api/v1/releases/1.0.0":                      LongestRequest,
		"PUT /api/v1/value-sets/prod":                     LongestRequest,
		"DELETE //api/v1/value-sets/prod":                 LongestRequest,
		"GET /api/v1/value-sets/prod/revisions/1/restore": LongestRequest,
		"POST /api/v1/apply":                              LongestRequest,
		"POST /api/v1/apply/settings":                     LongestRequest,
		"POST /api/v1/proposals/1/approve":                LongestRequest,
		"POST /value-sets/prod":                           LongestRequest,
		"POST /add-value-set":                             LongestRequest,
		"GET /api/v1/value-sets":                          requestTimeout,
		"GET /api/v1/clusters":                            requestTimeout,
	} {
		method, path, _ := strings.Cut(route, " ")
		require.Equal(t, want, timeoutOf(httptest.NewRequestWithContext(t.Context(), method, path, nil)), route)
	}
}
