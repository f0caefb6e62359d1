package cli

import (
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type approvalRuleCommands struct {
	List   listApprovalRules  `cmd:"" help:"List the rules."`
	Get    getApprovalRule    `cmd:"" help:"Show one."`
	Set    setApprovalRule    `cmd:"" help:"Add one, or give it another selector."`
	Delete deleteApprovalRule `cmd:"" help:"Delete one. Its open proposals stay open."`
}

func (approvalRuleCommands) Help() string {
	return examples("approval-rules set production -l env=prod", "approval-rules delete production")
}

type approvalRuleArgument struct {
	Name string `arg:"" help:"The rule's name."`
}

// Validate is called by the flag parser. These would make the request's path name another route.
func (a approvalRuleArgument) Validate() error {
	if a.Name == "." || a.Name == ".." {
		return fmt.Errorf("%q cannot name a rule", a.Name)
	}
	return nil
}

type listApprovalRules struct{}

func (listApprovalRules) Run(c *Client) error {
	found, err := data[list[api.ApprovalRule]](c.api.ListApprovalRules(c.Context)) //nolint:bodyclose // data closes it.
	if err != nil {
		return err
	}
	return table(c.Session, found, "NAME SELECTOR SAVED AUTHOR", func(rule api.ApprovalRule) []any {
		return []any{rule.Name, selectorText(rule.Selector), rule.UpdatedAt, rule.UpdatedBy}
	})
}

type getApprovalRule struct{ approvalRuleArgument }

func (g getApprovalRule) Run(c *Client) error {
	//nolint:bodyclose // data closes it.
	return c.describe(data[api.ApprovalRule](c.api.GetApprovalRule(c.Context, g.Name)))
}

type setApprovalRule struct {
	approvalRuleArgument
	Selector *string `short:"l" required:"" help:"The clusters to protect, such as env=prod. --selector= is all of them."`
}

func (s setApprovalRule) Run(c *Client) error {
	draft := api.ApprovalRuleDraft{Selector: s.Selector}
	//nolint:bodyclose // data closes it.
	rule, err := data[api.ApprovalRule](c.api.SaveApprovalRule(c.Context, s.Name, draft))
	if err != nil {
		return err
	}
	reach := "any cluster"
	if rule.Selector != "" {
		reach = "a cluster that matches " + rule.Selector
	}
	return c.done(c.print(rule, ""), "Saved rule %s. A change to %s needs a second person.", rule.Name, reach)
}

type deleteApprovalRule struct{ approvalRuleArgument }

func (d deleteApprovalRule) Run(c *Client) error {
	_, err := data[any](c.api.DeleteApprovalRule(c.Context, d.Name)) //nolint:bodyclose // data closes it.
	return c.done(err, "Deleted rule %s.", d.Name)
}
