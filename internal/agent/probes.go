package agent

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// longestLook is far past a look's own timeout, which not all of Helm's requests heed.
const longestLook = 5 * lookTimeout

type health struct {
	// ready means that the console accepted the last check-in.
	ready atomic.Bool
	// lookBegan is nil between looks.
	lookBegan atomic.Pointer[time.Time]
}

func (h *health) beginLook() (end func()) {
	h.lookBegan.Store(new(time.Now()))
	return func() { h.lookBegan.Store(nil) }
}

func (h *health) isAlive() bool {
	began := h.lookBegan.Load()
	return began == nil || time.Since(*began) < longestLook
}

// Probes answers the kubelet. /healthz fails only for what a restart would cure.
func (a *Agent) Probes() http.Handler {
	probes := http.NewServeMux()
	probes.Handle("GET /healthz", probe(a.health.isAlive, "A look at the cluster is stuck."))
	probes.Handle("GET /readyz", probe(a.health.ready.Load, "The console has not accepted the last report."))
	return probes
}

func probe(passes func() bool, otherwise string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if !passes() {
			http.Error(w, otherwise, http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n") // The kubelet reads only the status.
	}
}
