package approval

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// MaxRules bounds what every save reads.
const MaxRules = 100

// ErrNoRule is the refusal for a name that no rule has.
var ErrNoRule = refusal.NotFound.Errorf("There is no approval rule of that name.")

// Rules returns them all.
func (s *Service) Rules(ctx context.Context, actor auth.Actor) (protect.Rules, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return nil, err
	}
	return protect.Read(ctx, s.DB.Queries)
}

// Rule returns the one of a name.
func (s *Service) Rule(ctx context.Context, actor auth.Actor, name string) (protect.Rule, error) {
	rules, err := s.Rules(ctx, actor)
	if rule, exists := find(rules, name); exists || err != nil {
		return rule, err
	}
	return protect.Rule{}, ErrNoRule
}

func find(rules protect.Rules, name string) (protect.Rule, bool) {
	if at := slices.IndexFunc(rules, func(rule protect.Rule) bool { return rule.Name == name }); at >= 0 {
		return rules[at], true
	}
	return protect.Rule{}, false
}

// Protecting names the rules that match a cluster's selectable labels.
func (s *Service) Protecting(ctx context.Context, labels label.Set) ([]string, error) {
	rules, err := protect.Read(ctx, s.DB.Queries)
	return rules.Matching(labels), err
}

// SaveRule adds a rule, or gives it another selector.
func (s *Service) SaveRule(ctx context.Context, actor auth.Actor, name string, selector label.Selector,
) (rule protect.Rule, err error) {
	if err := cmp.Or(actor.Require(auth.Administer), valueset.ValidateNameOf("An approval rule", name)); err != nil {
		return protect.Rule{}, err
	}
	err = s.DB.Transact(ctx, func(tx *db.Queries) error {
		if err := tx.ApprovalRuleLock(ctx); err != nil {
			return fmt.Errorf("lock the approval rules: %w", err)
		}
		rules, err := protect.Read(ctx, tx)
		if err != nil {
			return err
		}
		before, exists := find(rules, name)
		detail := name + ": " + selectorText(selector)
		switch {
		case exists && before.Selector.String() == selector.String():
			rule = before
			return nil
		case exists:
			detail += ", in place of " + selectorText(before.Selector)
		case len(rules) >= MaxRules:
			return refusal.Invalid.Errorf("A console may have %d approval rules. Merge some, or delete one first.", MaxRules)
		}
		rule = protect.Rule{Name: name, Selector: selector, UpdatedBy: actor.Name}
		rule.UpdatedAt, err = tx.ApprovalRuleSave(ctx,
			db.ApprovalRuleSaveParams{Name: name, Selector: selector.String(), UpdatedBy: actor.Name})
		if err != nil {
			return fmt.Errorf("store approval rule %s: %w", name, err)
		}
		return actor.Record(ctx, tx, audit.ApprovalRuleSave, nil, detail)
	})
	return rule, err
}

// DeleteRule ends a rule. The proposals that it caused stay open.
func (s *Service) DeleteRule(ctx context.Context, actor auth.Actor, name string) error {
	if _, err := s.Rule(ctx, actor, name); err != nil {
		return err
	}
	return s.DB.Transact(ctx, func(tx *db.Queries) error {
		selector, err := tx.ApprovalRuleDelete(ctx, name)
		if postgres.NoRow(err) {
			return ErrNoRule
		} else if err != nil {
			return fmt.Errorf("delete approval rule %s: %w", name, err)
		}
		return actor.Record(ctx, tx, audit.ApprovalRuleDelete, nil, name+": "+cmp.Or(selector, everyCluster))
	})
}

const everyCluster = "every cluster"

func selectorText(selector label.Selector) string { return cmp.Or(selector.String(), everyCluster) }
