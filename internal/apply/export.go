package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
)

// Export is the fleet as files.
type Export struct {
	Files          fleetfile.Files
	Clusters, Sets int
	// Warnings say what the files do not hold.
	Warnings []string
}

// Export returns the files of all within an actor's limit. It refuses one who may not read the texts, since applying
// files without them would erase them.
func (s *Service) Export(ctx context.Context, actor auth.Actor) (Export, error) {
	if err := actor.Require(auth.ReadShell); err != nil {
		return Export{}, err
	}
	now, err := s.snapshot(ctx, actor)
	if err != nil {
		return Export{}, err
	}
	var fleet fleetfile.Fleet
	var adopted preview.Clusters
	for _, each := range now.clusters {
		fleet.Clusters = append(fleet.Clusters, fleetfile.Cluster{Record: each.Record, Settings: each.Settings})
		if len(each.Settings.Adopted) > 0 {
			adopted.Named = append(adopted.Named, preview.ClusterName{ID: each.ID, Name: each.Name})
		}
	}
	for _, each := range now.sets {
		fleet.Sets = append(fleet.Sets, fleetfile.Set{Name: each.Name, Content: each.Content})
	}
	exported := Export{Clusters: len(fleet.Clusters), Sets: len(fleet.Sets), Warnings: []string{}}
	if exported.Files, err = fleetfile.Write(fleet); err != nil {
		return Export{}, err
	}
	if adopted.Count = len(adopted.Named); adopted.Count > 0 {
		slices.SortFunc(adopted.Named, func(a, b preview.ClusterName) int { return cmp.Compare(a.Name, b.Name) })
		exported.Warnings = append(exported.Warnings, fmt.Sprintf("The files lack the adoptions of %s. This console "+
			"keeps them through an apply. On another, run the adopt command before any upgrade.", adopted))
	}
	return exported, exported.Files.CheckLimits()
}
