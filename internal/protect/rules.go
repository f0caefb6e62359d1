// Package protect holds back the changes that need a second person. Each write asks a Gate in its own transaction,
// and package approval turns what was held back into a proposal.
package protect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Rule protects the clusters that its selector matches.
type Rule struct {
	Name      string
	Selector  label.Selector
	UpdatedBy string
	UpdatedAt time.Time
}

// Rules are in the order of their names.
type Rules []Rule

// Read returns every rule.
func Read(ctx context.Context, queries *db.Queries) (Rules, error) {
	rows, err := queries.ApprovalRuleList(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the approval rules: %w", err)
	}
	rules := make(Rules, len(rows))
	for i, row := range rows {
		selector, err := label.ParseSelector(row.Selector)
		if err != nil {
			return nil, errors.New("decode an approval rule: " + err.Error()) // It is no fault of the caller's.
		}
		rules[i] = Rule{row.Name, selector, row.UpdatedBy, row.UpdatedAt}
	}
	return rules, nil
}

// Protect reports whether any rule matches a cluster's labels.
func (r Rules) Protect(labels label.Set) bool { return len(r.Matching(labels)) > 0 }

// Matching names the rules that match any of some sets of labels.
func (r Rules) Matching(labels ...label.Set) (names []string) {
	for _, rule := range r {
		if slices.ContainsFunc(labels, rule.Selector.Matches) {
			names = append(names, rule.Name)
		}
	}
	return names
}
