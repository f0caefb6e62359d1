package agent

import (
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

// Probes answers the kubelet. /healthz fails only for what a restart would cure.
func (a *Agent) Probes() http.Handler {
	probes := http.NewServeMux()
	probes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if began := a.health.lookBegan.Load(); began != nil && time.Since(*began) > longestLook {
			http.Error(w, "A look at the cluster is stuck.", http.StatusServiceUnavailable)
		}
	})
	probes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !a.health.ready.Load() {
			http.Error(w, "The console has not accepted the last report.", http.StatusServiceUnavailable)
		}
	})
	return probes
}
