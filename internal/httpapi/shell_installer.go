package httpapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol/lines"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const maxFormParts = 500

func serveShell(w http.ResponseWriter, r *http.Request, caller command.Caller, answer call[lines.Form, lines.Reply]) {
	var reply lines.Reply
	form, err := readForm(r)
	if err == nil {
		reply, err = answer(r.Context(), caller, form)
	}
	respondToInstaller(w, r, bareText(reply.String()), err)
}

// respondToInstaller gives an error in lines to a client that asks for text, since bash has no JSON parser.
func respondToInstaller(w http.ResponseWriter, r *http.Request, reply any, err error) {
	if err != nil && r.Header.Get("Accept") == "text/plain" {
		status, message := Explain(r.Context(), err)
		bareText(lines.Error(message).String()).write(w, status)
		return
	}
	respond(w, r, reply, err)
}

func readForm(r *http.Request) (lines.Form, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, refusal.Malformed.Errorf("The request body must be a multipart form.")
	}
	form := lines.Form{}
	for range maxFormParts {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return form, nil
		} else if err != nil {
			return nil, readError(err)
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, readError(err)
		}
		form[part.FormName()] = string(content)
	}
	return nil, refusal.TooLarge.Errorf("The form has %d parts or more.", maxFormParts)
}

// whyShell says that the shell installer is in use, for a command that has no bootstrap to say so.
func whyShell(caller command.Caller) (messages plan.Messages) {
	if !caller.HasBootstrap {
		messages.Note("This command uses the shell installer, since it was copied before the console had a runner.")
	}
	return messages
}

func (s *Server) connectFromShell(ctx context.Context, caller command.Caller, form lines.Form) (lines.Reply, error) {
	request, err := form.Connect()
	if err != nil {
		return lines.Reply{}, err
	}
	connected, err := s.Connect.Connect(ctx, caller, request)
	if request.Answers == nil {
		connected.Messages = append(whyShell(caller), connected.Messages...)
	}
	return lines.Connected(connected), err
}

func (s *Server) exchangeFromShell(ctx context.Context, caller command.Caller, form lines.Form) (lines.Reply, error) {
	request, err := form.Exchange()
	if err != nil {
		return lines.Reply{}, err
	}
	exchanged, err := s.Connect.Exchange(ctx, caller, request)
	return lines.Exchanged(exchanged).With(whyShell(caller)), err
}

func (s *Server) startFromShell(ctx context.Context, caller command.Caller, form lines.Form) (lines.Reply, error) {
	started, err := s.Runs.Start(ctx, caller, form.Start())
	return lines.Started(started).With(whyShell(caller)), err
}

func (s *Server) failInPreRunFromShell(ctx context.Context, caller command.Caller, form lines.Form) (lines.Reply, error) {
	return lines.Reply{}, s.Runs.FailInPreRun(ctx, caller, form.Start())
}

func (s *Server) planFromShell(ctx context.Context, caller command.Caller, form lines.Form) (lines.Reply, error) {
	seen, err := form.Observed()
	if err := cmp.Or(form.CheckHelm(), err); err != nil {
		return lines.Reply{}, err
	}
	nodes := protocol.Nodes{KubeSystemUID: seen.Facts.KubeSystemUID, Cloud: seen.Facts.Cloud, Nodes: placement.Pack(seen.Nodes)}
	if err := s.Runs.RecordNodes(ctx, caller, nodes); err != nil {
		return lines.Reply{}, err
	}
	planned, err := s.Runs.Plan(ctx, caller, seen.Facts)
	return lines.Planned(planned, seen.Facts), err
}

// approveFromShell runs the preflight that a runner would have run itself.
func (s *Server) approveFromShell(ctx context.Context, caller command.Caller, form lines.Form) (lines.Reply, error) {
	seen, err := form.Observed()
	if err != nil {
		return lines.Reply{}, err
	}
	steps, preflight, err := s.Runs.Preflight(ctx, caller, seen.Facts)
	if err != nil {
		return lines.Reply{}, err
	}
	reports, reply, err := form.Reports(steps)
	if err != nil {
		return lines.Reply{}, err
	}
	preflight.Nodes = seen.Nodes
	warnings, err := preflight.Check(reports)
	if err != nil {
		return lines.Reply{}, err
	}
	request := protocol.ApproveRequest{KubeSystemUID: seen.Facts.KubeSystemUID}
	return reply.With(warnings), s.Runs.Approve(ctx, caller, request)
}

func (s *Server) progressFromShell(ctx context.Context, caller command.Caller, form lines.Form) (lines.Reply, error) {
	_, err := s.Runs.Progress(ctx, caller, form.Journal()) // It cannot be told to stop.
	return lines.Reply{}, err
}
