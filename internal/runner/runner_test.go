package runner

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

func TestRunnerImportsNoDatabaseCode(t *testing.T) {
	t.Parallel()
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	require.NoError(t, err)
	require.Contains(t, string(listed), "/internal/plan\n")
	for name := range strings.FieldsSeq(string(listed)) {
		require.NotRegexp(t, `jackc/pgx|/internal/postgres`, name)
	}
}

func TestOnlyTheConsolesEnvelopeIsBelieved(t *testing.T) {
	t.Parallel()
	const foreign = "Something other than the console answered at https://console.example.com"
	c := &console{url: "https://console.example.com"}
	for name, answer := range map[string]struct {
		status     int
		body, says string
	}{
		"Refusal":         {409, `{"code": 409, "message": "This command is stale."}`, "This command is stale."},
		"SignInPage":      {200, "<html>Sign in</html>", foreign + " (HTTP 200)"},
		"Redirect":        {302, "", foreign + " (HTTP 302)"},
		"OtherJSON":       {200, `{"data": {}}`, foreign},
		"GatewaysMessage": {403, `{"message": "Forbidden"}`, foreign + " (HTTP 403)"},
		"OtherStatus":     {502, `{"code": 200, "message": "ok", "data": {}}`, foreign},
		"CutOff":          {200, `{"code": 200, "message": "ok", "data": {`, foreign},
		"NullData":        {200, `{"code": 200, "message": "ok", "data": null}`, foreign},
		"OtherData":       {200, `{"code": 200, "message": "ok", "data": []}`, foreign},
	} {
		require.ErrorContains(t, c.decode(response{answer.status, []byte(answer.body)}, &protocol.Started{}), answer.says, name)
	}
	var started protocol.Started
	require.NoError(t, c.decode(response{200, []byte(`{"code": 200, "message": "ok", "data": {"credential": "a", "newer": 1}}`)}, &started))
	require.Equal(t, "a", started.Credential)
	require.NoError(t, c.decode(response{200, []byte(`{"code": 200, "message": "ok"}`)}, nil))
}

func TestOnlyScalewaysOwnYesCounts(t *testing.T) {
	t.Parallel()
	const foreign = "Something other than Scaleway's API answered"
	require.NoError(t, scalewayRefusal(response{200, []byte(` {"id": "a"}`)}, secret))
	for name, c := range map[string]struct {
		status     int
		body, says string
	}{
		"Refusal":       {400, `{"message": "invalid argument"}`, "Scaleway refused the settings (HTTP 400): invalid argument\n"},
		"Details":       {400, `{"message": "invalid", "details": [{"argument_name": "expander"}]}`, "expander"},
		"RepeatsTheKey": {401, `{"message": "bad key ` + secret + `"}`, "bad key [SCW_SECRET_KEY]"},
		"Page":          {200, "<html>" + secret, foreign + " (HTTP 200)"},
		"Empty":         {204, "", foreign},
		"Null":          {200, "null", foreign},
		"Redirect":      {307, "{}", foreign},
	} {
		err := scalewayRefusal(response{c.status, []byte(c.body)}, secret)
		require.ErrorContains(t, err, c.says, name)
		require.NotContains(t, err.Error(), secret, name)
	}
}

func TestAgentsRunIsCutShortOnlyByWhatIsNotItsChange(t *testing.T) {
	t.Parallel()
	stopped, stop := context.WithCancelCause(t.Context())
	stop(Interrupt{syscall.SIGTERM})
	answer := func(status int) error { return plan.Fault(blameConsole(refusedError{status: status}), component.NA) }

	require.True(t, isCutShort(stopped, context.Canceled))
	require.True(t, isCutShort(t.Context(), blameConsole(io.EOF)))
	require.True(t, isCutShort(t.Context(), answer(http.StatusInternalServerError)))
	require.False(t, isCutShort(t.Context(), answer(http.StatusConflict)))
	require.False(t, isCutShort(t.Context(), io.EOF))
	require.False(t, isCutShort(stopped, errReported), "it was stopped after its rollback")
	require.False(t, isCutShort(stopped, nil), "it was stopped after its last step")
}
