package web

import (
	"errors"

	"github.com/go-chi/chi/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	clusterlabel "github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

func (s *Site) mountApprovalRules(router chi.Router) {
	router.Get("/approval-rules", s.page(auth.Administer, approvalRulesPage))
	router.Post("/approval-rules", s.page(auth.Administer, saveApprovalRule))
	router.Post("/approval-rules/{name}/delete", s.page(auth.Administer, deleteApprovalRule))
}

type approvalRulesView struct {
	Rules []ruleView
	// Editing names the rule that the form changes. It is "" if the form adds one.
	Editing, Selector string
}

type ruleView struct {
	protect.Rule
	Matches int
}

func approvalRulesPage(v *visit) error {
	rules, err := v.Approvals.Rules(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	view := approvalRulesView{Selector: v.Field("selector")}
	for _, rule := range rules {
		counts, err := v.Fleet.Counts(v.ctx, v.Actor, fleet.Filter{Selector: rule.Selector})
		if err != nil {
			return err
		}
		view.Rules = append(view.Rules, ruleView{rule, counts.Total})
		if rule.Name == v.Field("edit") {
			if view.Editing = rule.Name; !v.r.Form.Has("selector") {
				view.Selector = rule.Selector.String()
			}
		}
	}
	return v.render("approval-rules", view)
}

func saveApprovalRule(v *visit) error {
	name := v.Field("name")
	selector, err := clusterlabel.ParseSelector(v.Field("selector"))
	if err == nil && v.Field("edit") != name {
		err = v.checkRuleIsNew(name, selector)
	}
	if err == nil {
		_, err = v.Approvals.SaveRule(v.ctx, v.Actor, name, selector)
	}
	if v.refused(err) {
		return approvalRulesPage(v)
	} else if err != nil {
		return err
	}
	return v.redirect("/approval-rules?saved=yes")
}

// checkRuleIsNew keeps a rule that is added from replacing one, which could leave clusters unprotected unnoticed.
// An equal rule passes, as after a double click.
func (v *visit) checkRuleIsNew(name string, selector clusterlabel.Selector) error {
	existing, err := v.Approvals.Rule(v.ctx, v.Actor, name)
	if errors.Is(err, approval.ErrNoRule) {
		return nil
	} else if err == nil && existing.Selector.String() != selector.String() {
		return refusal.Conflict.Errorf(
			"There is a rule named %s already. Choose another name, or change that rule.", name)
	}
	return err
}

func deleteApprovalRule(v *visit) error {
	// After a double click it is gone already, which is what was asked for.
	err := v.Approvals.DeleteRule(v.ctx, v.Actor, v.param("name"))
	if err != nil && !errors.Is(err, approval.ErrNoRule) {
		return err
	}
	return v.redirect("/approval-rules")
}
