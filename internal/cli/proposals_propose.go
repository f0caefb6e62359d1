package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// proposeFlags are part of every verb that can change a protected cluster. The verb makes its usual request, which
// asks for a proposal on its way out. The reply comes back as a proposedError, so no verb gets to report a save.
type proposeFlags struct {
	Propose bool   `help:"Change nothing, and open a proposal for another person to approve."`
	Comment string `placeholder:"TEXT" help:"With --propose, what to tell that person."`
}

func (f proposeFlags) proposing() proposeFlags { return f }

// readProposeFlags makes the client propose its changes, if the verb was told to.
func (c *Client) readProposeFlags() error {
	verb, canPropose := c.Verb.(interface{ proposing() proposeFlags })
	if !canPropose {
		return nil
	}
	c.proposeFlags = verb.proposing()
	if c.Comment != "" && !c.Propose {
		return exitError{ExitUsage, errors.New("--comment goes with --propose")}
	}
	return nil
}

// askForProposal is the editor of every request.
func (c *Client) askForProposal(ctx context.Context, request *http.Request) error {
	if !c.Propose || request.Method == http.MethodGet || request.URL.Query().Get("dryRun") == "true" {
		return nil
	}
	// An older console would ignore the parameter, and make the change.
	//nolint:bodyclose // The reply's reader closes it.
	_, err := body(c.api.ListProposals(ctx, &api.ListProposalsParams{Limit: new(1)}))
	if refusedWith(err, http.StatusNotFound) {
		return errNoProposals
	} else if err != nil && !refusedWith(err, http.StatusForbidden) {
		return notSentError{err}
	}
	return api.Propose(c.Comment)(ctx, request)
}

// notSentError is why the client kept a request back.
type notSentError struct{ error }

var errNoProposals = notSentError{
	errors.New("this console is too old for proposals, so nothing was sent; upgrade it, or leave out --propose"),
}

// proposedError ends a verb whose change was not made, as it asked.
type proposedError struct {
	// proposal is nil if there was nothing to change.
	proposal *api.Proposal
	// data is the envelope's.
	data json.RawMessage
}

func (proposedError) Error() string { return "the change was not made" }

// proposedIn returns the error for a successful reply to a request that asked for a proposal, and nil for any other.
func proposedIn(response *http.Response, content []byte) error {
	if !response.Request.URL.Query().Has("propose") {
		return nil
	}
	proposal := api.ProposalIn(content)
	if proposal == nil && response.Header.Get(api.ProposingHeader) == "" {
		return errors.New("the console ignored --propose, as an older replica would, " +
			"so the change may have been made with no approval; look at its history")
	}
	var envelope struct{ Data json.RawMessage }
	_ = json.Unmarshal(content, &envelope) // The caller has read it as an envelope.
	return proposedError{proposal, envelope.Data}
}

// Conclude takes what a verb returned, and returns the program's error. It reports a proposal, which is a success.
func (s *Session) Conclude(err error) error {
	proposed, ok := errors.AsType[proposedError](err)
	if !ok {
		return err
	}
	if proposed.proposal == nil {
		s.remark("There is nothing to change, so nothing was proposed.")
		return s.print(proposed.data, "")
	}
	proposal := *proposed.proposal
	// Scripts take the whole of the output for the ID. The diffs are left out, since this is what CI logs.
	if err := s.print(proposed.data, "%d\n", proposal.ID); err != nil {
		return err
	}
	if !s.JSON {
		_, _ = fmt.Fprint(s.Err, proposalFindingLines(proposal))
	}
	s.remark("Opened proposal %d: %s. Nothing has changed yet.", proposal.ID, printable(proposal.Title))
	s.remark("It takes effect when another person approves it, at %s or with `proposals approve %d`.",
		s.proposalPage(proposal.ID), proposal.ID)
	return nil
}

func (s *Session) proposalPage(id int64) string {
	return strings.TrimRight(s.consoleURL(), "/") + "/proposals/" + strconv.FormatInt(id, 10)
}

// howToPropose is the message for a change that needs approval, in the client's terms.
func howToPropose(required api.ApprovalRequired) string {
	return printable(required.Cause) + " To propose it, run the same command with --propose. --comment says why."
}
