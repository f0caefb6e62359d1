package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
)

// AgentChoices are what the lines that install an agent leave to the user.
type AgentChoices struct {
	// Apply gives it the rights to apply.
	Apply bool
	// Image, if set, takes the place of the console's own.
	Image string
}

// InstallAgent returns the lines that install a cluster's agent. They hold no key or token, and so never expire.
func (s *Service) InstallAgent(ctx context.Context, actor auth.Actor, id uuid.UUID, chosen AgentChoices,
) (string, error) {
	row, err := s.open(ctx, actor, id, auth.Operate)
	if err != nil {
		return "", err
	}
	record, errRecord := cluster.RecordOf(row.Cluster)
	image, errImage := script.ParseImage(cmp.Or(chosen.Image, s.AgentImage))
	if err := cmp.Or(errRecord, errImage); err != nil {
		return "", err
	}
	var namespaces []string
	for _, name := range record.Provider.Components() {
		namespaces = append(namespaces, record.Release(name).Namespace)
	}
	return script.AgentInstall{
		ConsoleURL: s.publicURL, ClusterID: id.String(), ClusterName: record.Name,
		ReleaseNamespaces: slices.Compact(namespaces), Image: image, Apply: chosen.Apply,
	}.Render()
}
