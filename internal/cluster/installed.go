package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Installed is what is known of a component in a cluster.
type Installed struct {
	Version string `json:"version"`
	// At is when a run last applied or found it.
	At time.Time `json:"at"`
	// Applied is zero for a release that a run found there, and that no install or manual upgrade has touched.
	Applied Inputs `json:"applied,omitzero"`
}

// Inputs are the saved things that reach a component. What a run takes from the terminal or the cluster is not among them.
type Inputs struct {
	PreRunSHA256    string        `json:"preRunSHA256,omitempty"`
	OverlaysSHA256  string        `json:"overlaysSHA256,omitempty"`
	ImageSource     string        `json:"imageSource,omitempty"`
	EnableNodeAgent *bool         `json:"enableNodeAgent,omitempty"`
	StorageClass    string        `json:"storageClass,omitempty"`
	Record          values.Record `json:"record,omitempty"`
}

// Inputs returns what would reach the chart in a pin, if it were installed with these settings.
func (r Record) Inputs(settings Settings, pin release.Pin) Inputs {
	inputs := Inputs{ImageSource: pin.ImageSource(valueOf(settings.ImageSource)), Record: r.Fields()}
	if text := settings.PreRun(); text != "" {
		inputs.PreRunSHA256 = digest([]byte(text))
	}
	if pin.Slot != values.WASlot && len(settings.NodeOverlays) > 0 {
		encoded, _ := json.Marshal(settings.NodeOverlays) // They are stored as JSON.
		inputs.OverlaysSHA256 = digest(encoded)
	}
	if pin.Slot == values.WASlot {
		inputs.EnableNodeAgent, inputs.StorageClass = settings.EnableNodeAgent, settings.StorageClassName()
	}
	return inputs
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// differ compares the settings, and those fields of the record that are used.
func (applied Inputs) differ(wanted Inputs, used []values.Field) bool {
	for _, field := range used {
		if applied.Record != nil && applied.Record[field] != wanted.Record[field] {
			return true
		}
	}
	applied.Record, wanted.Record = nil, nil
	return !reflect.DeepEqual(applied, wanted)
}

// StoreInstalled writes the Installed field of a locked cluster.
func (c Cluster) StoreInstalled(ctx context.Context, tx *db.Queries) error {
	encoded, err := json.Marshal(c.Installed)
	if err != nil {
		return fmt.Errorf("encode what is installed: %w", err)
	}
	if err := tx.ClusterUpdateInstalled(ctx, db.ClusterUpdateInstalledParams{ID: c.ID, Installed: encoded}); err != nil {
		return fmt.Errorf("store what is installed on cluster %s: %w", c.ID, err)
	}
	return nil
}

// Overview is a cluster as one actor may see it, with how each component stands against its target.
type Overview struct {
	Cluster
	Components []Standing
}

// Standing compares one component with its target.
type Standing struct {
	Component values.Component
	// InstalledVersion is empty if the component is not installed.
	InstalledVersion string
	// Target is nil if no release has a chart for it.
	Target *release.Pin
	// Behind and Edited are the two reasons for pending changes.
	Behind, Edited bool
}

// Pending reports whether a manual upgrade has something to do for the component.
func (s Standing) Pending() bool { return s.Behind || s.Edited }

// PendingChanges reports whether a manual upgrade has something to do.
func (o Overview) PendingChanges() bool {
	for _, standing := range o.Components {
		if standing.Pending() {
			return true
		}
	}
	return false
}

func (c Cluster) overview(actor auth.Actor, catalog release.Catalog) Overview {
	overview := Overview{Cluster: c}
	overview.Settings = c.Settings.shownTo(actor)
	for _, component := range c.Provider.Components() {
		installed, isInstalled := c.Installed[component]
		standing := Standing{Component: component, InstalledVersion: installed.Version}
		if target, ok := c.Settings.Target(catalog, c.Provider.Slot(component)); ok {
			standing.Target = &target
			standing.Behind = isInstalled && target.Ahead(installed.Version)
			standing.Edited = isInstalled && installed.Applied.differ(c.Inputs(c.Settings, target), target.Recipe.Fields(c.Provider))
		}
		overview.Components = append(overview.Components, standing)
	}
	return overview
}
