package httpapi

import (
	"context"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// ListApprovalRules serves GET /approval-rules.
func (s *Server) ListApprovalRules(w http.ResponseWriter, r *http.Request) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		rules, err := s.Approvals.Rules(ctx, actor)
		return api.ApprovalRulePage{Items: convertAll(rules, ruleOf)}, err
	})
}

// GetApprovalRule serves GET /approval-rules/{name}.
func (s *Server) GetApprovalRule(w http.ResponseWriter, r *http.Request, name string) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		rule, err := s.Approvals.Rule(ctx, actor, name)
		return ruleOf(rule), err
	})
}

// SaveApprovalRule serves PUT /approval-rules/{name}.
func (s *Server) SaveApprovalRule(w http.ResponseWriter, r *http.Request, name string) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		body, err := decode[api.ApprovalRuleDraft](r)
		if err != nil {
			return nil, err
		} else if body.Selector == nil {
			return nil, refusal.Invalid.Errorf(`A rule needs a selector, such as "env=prod". "" protects every cluster.`)
		}
		selector, err := label.ParseSelector(*body.Selector)
		if err != nil {
			return nil, err
		}
		rule, err := s.Approvals.SaveRule(ctx, actor, name, selector)
		return ruleOf(rule), err
	})
}

// DeleteApprovalRule serves DELETE /approval-rules/{name}.
func (s *Server) DeleteApprovalRule(w http.ResponseWriter, r *http.Request, name string) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		return nil, s.Approvals.DeleteRule(ctx, actor, name)
	})
}

func ruleOf(rule protect.Rule) api.ApprovalRule {
	return api.ApprovalRule{
		Name: rule.Name, Selector: rule.Selector.String(), UpdatedBy: rule.UpdatedBy, UpdatedAt: rule.UpdatedAt,
	}
}
