package httpapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// AdoptReleases serves POST /installer/adopt.
func (s *Server) AdoptReleases(w http.ResponseWriter, r *http.Request) {
	serveInstaller(w, r, s.Commands.AuthenticateRun, maxBodyBytes, s.adoptOrPropose, nil)
}

// adoptOrPropose proposes without being asked, since a pasted command has no way to ask.
func (s *Server) adoptOrPropose(ctx context.Context, caller command.Caller, asked protocol.AdoptRequest,
) (protocol.Adopted, error) {
	adopted, err := s.Runs.Adopt(ctx, caller, asked)
	required, isHeld := errors.AsType[*protect.Required](err)
	if !isHeld {
		return adopted, err
	}
	proposal, err := s.Approvals.Open(ctx, caller.Actor, err, "These are the live values that the adopt command found.")
	if err != nil {
		return adopted, err
	}
	return adopted, refusal.Conflict.Errorf("%s Proposal %d has the live values. "+
		"Once it is approved, get a new adopt command, and run that.", required, proposal.ID)
}
