package cli

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// checkTarget refuses flags that leave in doubt which clusters are meant.
func (s setSettings) checkTarget() error {
	switch {
	case (s.Selector == nil) == (s.Cluster == ""):
		return errors.New("name one cluster, or give -l with a selector")
	case s.Selector == nil:
		return nil
	// It is most likely a shell variable that was not set.
	case strings.TrimSpace(*s.Selector) == "":
		return errors.New("the selector is empty; to change every cluster, write -l console/provider")
	case s.BaseRevision != nil:
		return errors.New("--base-revision is for one cluster, and not for -l")
	}
	return nil
}

// targets returns the clusters to change, each with the revision that it has now.
func (s setSettings) targets(c *Client) ([]api.Cluster, error) {
	if s.Selector == nil {
		get := func(id string) (*http.Response, error) { return c.api.GetCluster(c.Context, id) }
		found, err := onCluster[api.Cluster](c, s.Cluster, get)
		if s.BaseRevision != nil {
			found.Revision = *s.BaseRevision
		}
		return []api.Cluster{found}, err
	}
	found, err := collect[api.Cluster](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListClusters(c.Context, &api.ListClustersParams{Selector: s.Selector, Cursor: cursor, Limit: size})
	})
	if err == nil && len(found.Items) == 0 {
		err = fmt.Errorf("no cluster matches %q, so nothing was changed", *s.Selector)
	}
	return found.Items, err
}

// showAndSave shows what a draft would change, and then makes just that change if it is confirmed.
// files says which file each field's text came from.
func (s setSettings) showAndSave(c *Client, draft api.SettingsDraft, files map[string]string) error {
	clusters, err := s.targets(c)
	if err != nil {
		return err
	}
	draft.BaseRevision = nil
	request := api.SettingsToApply{Settings: draft}
	for _, each := range clusters {
		target := api.SettingsTarget{ClusterID: each.ClusterID, BaseRevision: &each.Revision}
		request.Clusters = append(request.Clusters, target)
	}
	send := func(dryRun bool) (*api.Applied, error) {
		params := api.ApplySettingsParams{DryRun: &dryRun, Force: &s.Force}
		return applied(c.api.ApplySettings(c.Context, &params, request)) //nolint:bodyclose // Its reader closes it.
	}
	fileOf := func(finding api.ClusterFinding) string {
		if finding.Set != nil {
			return ""
		}
		return files[valueOf(finding.Field)]
	}
	result, err := send(true)
	if result == nil {
		return err
	}
	// With --json, standard output is kept for the one value, and with --propose for the proposal's ID.
	shown := c.Out
	if c.JSON || s.Propose && !s.DryRun {
		shown = c.Err
	}
	_, _ = fmt.Fprint(shown, settingLines(clusters, result.Changes), valueChangeLines(result.ValueChanges),
		groupedFindingLines(result.Findings, fileOf), omittedFrom(*result))
	changing := plaintext.Count(len(result.Changes), "cluster")
	switch {
	case err != nil:
	case len(result.Changes) == 0:
		c.remark("There is nothing to change.")
	case s.DryRun:
		c.remark("This would change %s. Nothing was changed.", changing)
	default:
		if err = s.confirm(c.Session, changing); err != nil {
			break
		}
		if result, err = send(false); result == nil {
			return err
		} else if err != nil {
			_, _ = fmt.Fprint(shown, groupedFindingLines(result.Findings, fileOf))
		}
		err = c.done(err, "Changed %s. No running pod has changed.", changing)
	}
	return errors.Join(c.print(result, ""), err)
}

func (s setSettings) confirm(session *Session, changing string) error {
	if s.Yes || s.Propose {
		return nil
	}
	if file, ok := session.In.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return exitError{ExitUsage, fmt.Errorf("nothing was changed; add --yes to change %s", changing)}
	}
	_, _ = fmt.Fprintf(session.Err, "Change %s? [y/N] ", changing)
	answer, _ := bufio.NewReader(session.In).ReadString('\n') // No answer is no.
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}

// settingLines lists every cluster. Those that get the same change stand together, above its diff.
func settingLines(clusters []api.Cluster, changes []api.AppliedChange) string {
	diffs := map[string]string{}
	for _, change := range changes {
		for _, diff := range change.Diffs {
			text := fmt.Sprintf("--- %s\n+++ %[1]s\n%s", diff.Name, printableLines(diff.Diff))
			diffs[change.Cluster.ClusterID] += text
		}
	}
	var order []string
	groups := map[string][]string{}
	for _, each := range clusters {
		diff, verb := diffs[each.ClusterID], "Change"
		if diff == "" {
			verb = "No change to"
		}
		if groups[diff] == nil {
			order = append(order, diff)
		}
		groups[diff] = append(groups[diff], fmt.Sprintf("%s cluster %s (%s, %s, %s)\n",
			verb, each.ClusterName, each.CloudProvider, each.Region, each.AccountID))
	}
	var lines strings.Builder
	for _, diff := range order {
		fmt.Fprintln(&lines, strings.Join(groups[diff], "")+diff)
	}
	return lines.String()
}
