package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/apply"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// statusClientGone is only ever logged. The number is nginx's.
const statusClientGone = 499

var statuses = map[refusal.Kind]int{
	refusal.Malformed:       http.StatusBadRequest,
	refusal.Unauthenticated: http.StatusUnauthorized,
	refusal.Forbidden:       http.StatusForbidden,
	refusal.NotFound:        http.StatusNotFound,
	refusal.Conflict:        http.StatusConflict,
	refusal.TooLarge:        http.StatusRequestEntityTooLarge,
	refusal.Invalid:         http.StatusUnprocessableEntity,
	refusal.Busy:            http.StatusTooManyRequests,
	refusal.Unsupported:     http.StatusNotImplemented,
}

// bare is a reply that has no envelope.
type bare struct {
	contentType string
	body        []byte
}

func bareText(text string) bare { return bare{"text/plain; charset=utf-8", []byte(text)} }

func (b bare) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", b.contentType)
	w.WriteHeader(status)
	_, _ = w.Write(b.body) // A client that has gone cannot be told.
}

func respond(w http.ResponseWriter, r *http.Request, data any, err error) {
	if err != nil {
		WriteError(w, r, err)
	} else if reply, ok := data.(bare); ok {
		reply.write(w, http.StatusOK)
	} else {
		WriteData(w, data)
	}
}

// WriteData responds with success.
func WriteData(w http.ResponseWriter, data any) { writeEnvelope(w, http.StatusOK, "ok", data) }

// WriteError responds with a refusal's message. Any other error is logged, and the client is told only its sort.
func WriteError(w http.ResponseWriter, r *http.Request, err error) {
	var data any
	if rejected, ok := errors.AsType[*settings.RejectedError](err); ok {
		data = api.Findings{Findings: findingsOf(rejected.Findings)}
	} else if rejected, ok := errors.AsType[*changeset.RejectedError](err); ok {
		data = reportOf(rejected.Report)
	} else if rejected, ok := errors.AsType[*apply.RejectedError](err); ok {
		data = rejectedApplyOf(rejected)
	}
	status, message := Explain(r.Context(), err)
	if required, ok := errors.AsType[*protect.Required](err); ok {
		data, message = approvalRequiredOf(required), message+" "+howToPropose(r)
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	} else if busy, ok := errors.AsType[*refusal.Error](err); ok && busy.Kind == refusal.Busy {
		w.Header().Set("Retry-After", strconv.Itoa(max(int(busy.RetryAfter.Seconds()), 1)))
	}
	writeEnvelope(w, status, message, data)
}

// Explain returns the status and the message for an error, and logs one that is the console's own.
func Explain(ctx context.Context, err error) (status int, message string) {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return statuses[refused.Kind], refused.Message
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, postgres.ErrSilent) {
		err = cause
	} else if errors.Is(cause, context.Canceled) {
		return statusClientGone, "The request was cancelled."
	}
	zerolog.Ctx(ctx).Error().Err(err).Msg("request failed")
	// Once the time is up, the next query fails as if the database were away, whatever it was that took so long.
	if errors.Is(cause, context.DeadlineExceeded) ||
		errors.Is(err, context.DeadlineExceeded) && !postgres.Unavailable(err) {
		return http.StatusGatewayTimeout, "The request took too long, so the console stopped it. Try again."
	}
	if postgres.LacksKey(err) {
		return http.StatusServiceUnavailable,
			"This replica lacks the database's encryption key, and has to be restarted with it. Try again shortly."
	}
	if postgres.ReadOnly(err) {
		return http.StatusServiceUnavailable, "The console's database is read-only, as in a failover. Try again shortly."
	}
	if postgres.Unavailable(err) {
		return http.StatusServiceUnavailable, "The console's database is not answering. Try again shortly."
	}
	return http.StatusInternalServerError, "The console failed. Its log has the cause."
}

func writeEnvelope(w http.ResponseWriter, status int, message string, data any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	// People read these replies, and shell text is full of < > and &.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Data    any    `json:"data"`
	}{status, message, data})
}
