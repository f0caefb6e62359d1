package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

type proposalCommands struct {
	List    listProposals   `cmd:"" help:"List proposals, newest first."`
	Show    showProposal    `cmd:"" aliases:"get" help:"Show one, with its diffs, findings and clusters."`
	Approve approveProposal `cmd:"" help:"Check another person's proposal again, and make its change."`
	Reject  rejectProposal  `cmd:"" help:"Reject one, or withdraw your own."`
}

func (proposalCommands) Help() string {
	return "To open one, add --propose to the verb that would make the change.\n\n" + examples(
		`pre-run save prod pre-run.sh --propose --comment "Use the new proxy"`,
		"proposals list --status open",
		"proposals show 7",
		"proposals approve 7",
		`proposals reject 7 --comment "Not before Monday"`)
}

type listProposals struct {
	Status  *api.ProposalStatus `enum:"open,approved,rejected" help:"One of ${enum}."`
	Cluster *string             `help:"Only those that reach this cluster, by its name or ID."`
	limitFlag
}

func (l listProposals) Run(c *Client) error {
	only, err := c.clusterFilter(l.Cluster)
	if err != nil {
		return err
	}
	params := &api.ListProposalsParams{Status: l.Status, ClusterID: only}
	found, err := collect[api.Proposal](l.Limit, func(cursor *string, size *int) (*http.Response, error) {
		params.Cursor, params.Limit = cursor, size
		return c.api.ListProposals(c.Context, params)
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "ID STATUS OPENED AUTHOR CLUSTERS TITLE", func(each api.Proposal) []any {
		return []any{each.ID, each.Status, each.CreatedAt, each.Author, each.ClusterCount, each.Title}
	})
}

type proposalArgument struct {
	ID int64 `arg:"" name:"id" help:"The proposal's ID."`
}

func (a proposalArgument) id() string { return strconv.FormatInt(a.ID, 10) }

type showProposal struct{ proposalArgument }

func (s showProposal) Run(c *Client) error {
	found, err := data[api.Proposal](c.api.GetProposal(c.Context, s.id())) //nolint:bodyclose // data closes it.
	if err != nil {
		return err
	}
	text := proposalHeading(found) + "\n" + proposedChangeLines(valueOf(found.Changes)) +
		valueChangeLines(valueOf(found.ValueChanges)) + omittedLine(found.OmittedValueChanges) +
		proposalFindingLines(found)
	return c.print(found, "%s\n", strings.TrimRight(text, "\n"))
}

func proposalHeading(proposal api.Proposal) string {
	var lines strings.Builder
	line := func(name, text string) {
		// The indent keeps a line of a comment from passing for one of these, or for a diff's.
		if text != "" {
			fmt.Fprintf(&lines, "%-10s%s\n", name+":", strings.ReplaceAll(printableLines(text), "\n", "\n          "))
		}
	}
	signed := func(name string, at time.Time) string { return name + ", " + at.Local().Format(time.DateTime) }
	fmt.Fprintf(&lines, "Proposal %d: %s\n", proposal.ID, printable(proposal.Title))
	line("Status", string(proposal.Status))
	line("Stale", valueOf(proposal.Stale))
	line("Author", signed(proposal.Author, proposal.CreatedAt))
	line("Comment", proposal.Comment)
	if decision := proposal.Decision; decision != nil {
		line("Decided", signed(decision.By, decision.At))
		line("Reason", decision.Comment)
	}
	line("Rules", strings.Join(proposal.Rules, ", "))
	line("Reaches", reachedText(valueOf(proposal.Clusters)))
	if valueOf(proposal.Forced) {
		line("Forced", "It is to be saved in spite of errors about values.")
	}
	return lines.String()
}

// reachedText names every cluster, since the approver answers for each.
func reachedText(clusters []api.ReachedCluster) string {
	lines := []string{plaintext.Count(len(clusters), "cluster")}
	for _, each := range clusters {
		line := each.ClusterID + " " + each.ClusterName
		if each.Protected {
			line += " (protected)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func proposedChangeLines(changes []api.ProposedChange) string {
	var lines strings.Builder
	for _, change := range changes {
		subject := strings.ReplaceAll(change.Subject, "-", " ")
		fmt.Fprintln(&lines, printable(fmt.Sprintf("To %s %s %s:", change.Action, subject, change.Name)))
		if change.Note != nil {
			fmt.Fprintln(&lines, printable(*change.Note))
		}
		for _, diff := range change.Diffs {
			if diff.Diff == "" {
				fmt.Fprintf(&lines, "%s differs. Only its line ends do, or this key may not read it.\n", printable(diff.Setting))
			} else {
				diff.Diff = plaintext.SpellInvisible(diff.Diff)
				lines.WriteString(diffText([]api.SettingChange{diff}))
			}
		}
		lines.WriteString("\n")
	}
	return lines.String()
}

func proposalFindingLines(proposal api.Proposal) string {
	// A finding's line is one of the text as it would be, which is not saved yet.
	place := func(finding api.ClusterFinding) string {
		return "<proposed " + strings.TrimSpace(valueOf(finding.Set)+" "+cmp.Or(valueOf(finding.Field), "values")) + ">"
	}
	return groupedFindingLines(valueOf(proposal.Findings), place) + omittedLine(proposal.OmittedFindings)
}

type decisionArguments struct {
	proposalArgument
	Comment *string `placeholder:"TEXT" help:"What to tell the author."`
}

type approveProposal struct{ decisionArguments }

func (a approveProposal) Run(c *Client) error {
	draft := api.DecisionDraft{Comment: a.Comment}
	//nolint:bodyclose // data closes it.
	approved, err := data[api.Proposal](c.api.ApproveProposal(c.Context, a.id(), draft))
	if err := c.reportRefusal(err, nil); errors.Is(err, errNothingSaved) {
		return errors.New("the change no longer passes its check, so nothing was saved and the proposal stays open")
	} else if err != nil {
		return err
	}
	return c.done(c.print(approved, ""), "Approved proposal %d, and made its change in the console.", a.ID)
}

type rejectProposal struct{ decisionArguments }

func (r rejectProposal) Run(c *Client) error {
	draft := api.DecisionDraft{Comment: r.Comment}
	//nolint:bodyclose // data closes it.
	rejected, err := data[api.Proposal](c.api.RejectProposal(c.Context, r.id(), draft))
	if err != nil {
		return err
	}
	return c.done(c.print(rejected, ""), "Rejected proposal %d. Nothing was changed.", r.ID)
}

// authorText names who made a change and, if it was a proposal, who approved it.
func authorText(author string, approver *string) string {
	if approver == nil {
		return author
	}
	return author + ", approved by " + *approver
}
