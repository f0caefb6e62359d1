package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// proposable lists the routes whose every write passes a protect.Gate. Any other would make a change that was meant
// as a proposal, so it refuses ?propose=true. A test holds the list against the specification.
var proposable = []string{
	"POST /clusters",
	"PATCH /clusters/{id}",
	"DELETE /clusters/{id}",
	"DELETE /clusters/{id}/binding",
	"POST /clusters/{id}/setting",
	"PUT /clusters/{id}/setting/na-values",
	"PUT /clusters/{id}/setting/wa-values",
	"PUT /clusters/{id}/setting/pre-run",
	"PUT /clusters/{id}/setting/post-run",
	"POST /clusters/{id}/setting/revisions/{revision}/restore",
	"POST /clusters/{id}/setting/revisions/{revision}/restore/pre-run",
	"POST /clusters/{id}/node-overlays",
	"PUT /clusters/{id}/node-overlays/{name}",
	"DELETE /clusters/{id}/node-overlays/{name}",
	"PATCH /clusters/{id}/autoscaler-config",
	"PUT /value-sets/{name}",
	"DELETE /value-sets/{name}",
	"POST /value-sets/{name}/revisions/{revision}/restore",
	"POST /rollouts",
	"POST /apply",
	"POST /apply/settings",
}

// routeOf names a request's route as proposable does.
func routeOf(r *http.Request) string {
	return r.Method + " " + strings.TrimPrefix(chi.RouteContext(r.Context()).RoutePattern(), api.BasePath)
}

// proposer is in the context of a request that asked for a proposal.
type proposer struct {
	approvals *approval.Service
	comment   string
}

type proposerKey struct{}

// readPropose reads ?propose and ?comment, which serve then acts on.
func (s *Server) readPropose(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proposes, ok := switchIn(r, "propose")
		switch {
		case !ok:
			WriteError(w, r, refusal.Malformed.Errorf("To propose a change, end the address with ?propose=true, once."))
		case !proposes:
			next.ServeHTTP(w, r)
		case !slices.Contains(proposable, routeOf(r)):
			WriteError(w, r, refusal.Malformed.Errorf(
				"This route needs no approval and takes no proposal, so nothing was done. Leave out propose=true."))
		default:
			w.Header().Set(api.ProposingHeader, "true")
			asked := proposer{s.Approvals, r.URL.Query().Get("comment")}
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), proposerKey{}, asked)))
		}
	})
}

// callOrPropose makes a handler's call. If the request asked for a proposal, the change is held back and becomes one.
func callOrPropose(ctx context.Context, actor auth.Actor, call func(context.Context, auth.Actor) (any, error),
) (any, error) {
	asked, proposes := ctx.Value(proposerKey{}).(proposer)
	actor.Proposes = proposes
	data, err := call(ctx, actor)
	if _, held := errors.AsType[*protect.Required](err); !held || !proposes {
		return data, err
	}
	proposal, err := asked.approvals.Open(ctx, actor, err, asked.comment)
	return api.Proposed{Proposal: proposalOf(proposal)}, err
}

func approvalRequiredOf(required *protect.Required) api.ErrorDetail {
	return api.ErrorDetail{
		ApprovalRequired: &api.ApprovalRequired{Cause: required.Error(), Rules: append([]string{}, required.Rules...)},
	}
}

// howToPropose is the advice for a change that needs approval. The Terraform provider cannot add a parameter, and
// shows its user the message and nothing else.
func howToPropose(r *http.Request) string {
	if !fromTerraform(r) {
		return "To propose it, send the same request with ?propose=true, and &comment= to say why."
	}
	id := chi.URLParam(r, "id")
	if r.Method == http.MethodDelete {
		return fmt.Sprintf("Terraform cannot propose it. Run `cloudpilot-console clusters delete %s --propose`. "+
			"Approving that deletes the record. If the resource is still in the state, then run `terraform state rm`.", id)
	}
	return fmt.Sprintf("Terraform cannot propose it. For pre_run_command, put the very same text in a file and run "+
		"`cloudpilot-console pre-run save %[1]s FILE --propose`, or post-run for post_run_command. For other settings, "+
		"send them to POST %[2]s/clusters/%[1]s/setting?propose=true. When that is approved, apply again. "+
		"It then changes nothing, and passes.", id, api.BasePath)
}
