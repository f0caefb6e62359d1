package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
)

const (
	requestTimeout = time.Minute
	// LongestRequest is what publishing may take, since it downloads up to four charts. So may the download of a
	// runner, an export, and a change that is checked against many clusters.
	LongestRequest = 10 * time.Minute
)

// observe logs and measures each request by its route pattern. A path or a query may hold a user's text.
func observe(log zerolog.Logger, measured *metrics) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			start, recorder := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			next.ServeHTTP(recorder, r.WithContext(log.WithContext(r.Context())))

			route, method := chi.RouteContext(r.Context()).RoutePattern(), r.Method
			if route == "" {
				route, method = "unknown", "any"
			}
			status, took := cmp.Or(recorder.Status(), http.StatusOK), time.Since(start)
			measured.requests.WithLabelValues(method, route, strconv.Itoa(status)).Observe(took.Seconds())
			log.WithLevel(levelOf(route, status)).Str("method", method).Str("route", route).Int("status", status).Dur("ms", took).Msg("request")
		})
	}
}

// levelOf keeps probes and heartbeats out of the usual log.
func levelOf(route string, status int) zerolog.Level {
	switch route {
	case "/healthz", "/readyz", "/metrics", "/api/v1/installer/progress", "/api/v1/agent/check-in":
		if status == http.StatusOK {
			return zerolog.DebugLevel
		}
	}
	return zerolog.InfoLevel
}

func recoverPanics(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if cause := recover(); cause != nil {
				httpapi.WriteError(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// findClient notes the address that failed sign-ins are counted for.
func findClient(trustedProxies []string) func(http.Handler) http.Handler {
	if len(trustedProxies) == 0 {
		return middleware.ClientIPFromRemoteAddr
	}
	return middleware.ClientIPFromXFF(trustedProxies...)
}

// limitTime ends a request that takes too long, and one that waits for a silent database much sooner.
func limitTime(database *postgres.DB) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), timeoutOf(r))
			defer cancel()
			ctx, done := database.Watch(ctx)
			defer done()
			next.ServeHTTP(w, r.WithContext(ctx))
		})
	}
}

// timeoutOf gives long work the same time on the page as in the API.
func timeoutOf(r *http.Request) time.Duration {
	route := r.Method + " " + path.Clean(r.URL.Path)
	if route == "POST /releases" || strings.HasPrefix(route, "PUT "+api.BasePath+"/releases/") ||
		strings.Contains(route, api.BasePath+"/installers/runners/") {
		return LongestRequest
	}
	within := strings.TrimPrefix(path.Clean(r.URL.Path), api.BasePath)
	if strings.HasPrefix(within, "/value-sets/") || within == "/add-value-set" ||
		within == "/apply" || within == "/apply/settings" || within == "/export" ||
		within == "/rollouts" || within == "/start-rollout" || strings.HasPrefix(within, "/proposals/") || within == "/audit/export" {
		return LongestRequest
	}
	return requestTimeout
}

// commonHeaders keeps commands and keys out of caches, and users' text from being taken for a page.
func commonHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}
