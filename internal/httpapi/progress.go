package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// progressInterval is the least time between two lines of progress, but for the one that completes the count.
const progressInterval = 250 * time.Millisecond

type progressKey struct{}

// StreamProgress lets a request that accepts api.ProgressType be sent lines of progress before its reply.
// The first line fixes the HTTP status at 200, so the outcome is the code in the envelope, which is the last line.
// A request that reports no progress is answered as usual.
func StreamProgress(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), api.ProgressType) {
			next.ServeHTTP(w, r)
			return
		}
		stream := &progressStream{ResponseWriter: w}
		next.ServeHTTP(stream, r.WithContext(context.WithValue(r.Context(), progressKey{}, stream)))
	})
}

// ProgressOf returns the function to which a request's check reports. Any goroutine may call it, until the reply is
// begun. It does nothing unless the client asked for progress.
func ProgressOf(ctx context.Context) func(checked, total int) {
	if stream, ok := ctx.Value(progressKey{}).(*progressStream); ok {
		return stream.report
	}
	return func(int, int) {}
}

type progressStream struct {
	http.ResponseWriter

	mutex sync.Mutex
	// sent is the last line, and sentAt is zero before the first.
	sent   api.Progress
	sentAt time.Time
}

func (s *progressStream) report(checked, total int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	progress := api.Progress{Checked: checked, Total: total}
	if progress == s.sent || checked < total && time.Since(s.sentAt) < progressInterval {
		return
	}
	if s.sentAt.IsZero() {
		s.Header().Set("Content-Type", api.ProgressType)
		// nginx would hold the lines back until its buffer is full, and so would a proxy that compresses.
		s.Header().Set("X-Accel-Buffering", "no")
		s.Header().Set("Cache-Control", "no-store, no-transform")
	}
	s.sent, s.sentAt = progress, time.Now()
	// A client that has gone cannot be told, and its request's context ends the check.
	_ = json.NewEncoder(s.ResponseWriter).Encode(api.ProgressLine{Progress: &progress})
	_ = http.NewResponseController(s.ResponseWriter).Flush()
}

// WriteHeader does nothing once a line has been sent, since the status went with it.
func (s *progressStream) WriteHeader(status int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.sentAt.IsZero() {
		s.ResponseWriter.WriteHeader(status)
	}
}

// Unwrap is for http.ResponseController.
func (s *progressStream) Unwrap() http.ResponseWriter { return s.ResponseWriter }
