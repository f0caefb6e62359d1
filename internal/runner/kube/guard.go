package kube

import "net/http"

// writeGuard stands before every request that could change the cluster, Helm's included. A run may be suspended at any
// point, so no check between two steps could take its place.
type writeGuard struct {
	next    http.RoundTripper
	cluster *Cluster
}

// RoundTrip sends a request unless it is a write that is not allowed.
func (g writeGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") {
		return g.next.RoundTrip(request)
	}
	if err := g.cluster.MayWrite(request.Context()); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	defer g.cluster.trials.Clear()
	return g.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the transport, to cancel a request.
func (g writeGuard) WrappedRoundTripper() http.RoundTripper { return g.next }
