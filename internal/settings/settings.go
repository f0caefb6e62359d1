// Package settings keeps each cluster's settings and their revisions, and resolves what a cluster should have.
package settings

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/clusterautoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Settings are what a revision holds. Nil is unset, which differs from "" and from false.
type Settings struct {
	PreRunCommand   *string `json:"preRunCommand,omitempty"`
	PostRunCommand  *string `json:"postRunCommand,omitempty"`
	NAValues        *string `json:"naValues,omitempty"`
	WAValues        *string `json:"waValues,omitempty"`
	EnableNodeAgent *bool   `json:"enableNodeAgent,omitempty"`
	StorageClass    *string `json:"storageClass,omitempty"`
	ImageSource     *string `json:"imageSource,omitempty"`
	Channel         *string `json:"channel,omitempty"`
	TargetRelease   *string `json:"targetRelease,omitempty"`
	AutoUpgrade     *bool   `json:"autoUpgrade,omitempty"`
	AutoApply       *bool   `json:"autoApply,omitempty"`
	UpgradeOnChange *bool   `json:"upgradeOnChange,omitempty"`
	ManageCRDs      *bool   `json:"manageCRDs,omitempty"`
	OnDrift         *string `json:"onDrift,omitempty"`

	// Adopted holds the components whose releases were adopted. Only the adopt command writes it.
	Adopted map[component.Name]*values.Adoption `json:"adopted,omitempty"`

	// These two have routes of their own, and are here so that they have revisions.
	NodeOverlays overlay.Set              `json:"nodeOverlays,omitempty"`
	Autoscaler   clusterautoscaler.Config `json:"autoscalerConfig,omitzero"`

	// These are the Terraform provider's. They are stored and returned, and nothing acts on them.
	EnableNodeRepair           *bool    `json:"enableNodeRepair,omitempty"`
	EnableDiskMonitor          *bool    `json:"enableDiskMonitor,omitempty"`
	EnableNodePoolDecommission *bool    `json:"enableNodePoolDecommission,omitempty"`
	EnableWorkloadMinNonSpot   *bool    `json:"enableWorkloadMinNonSpot,omitempty"`
	MaintenanceEnabled         *bool    `json:"maintenanceEnabled,omitempty"`
	Discount                   *float64 `json:"discount,omitempty"`
}

// The values of OnDrift.
const (
	Overwrite = "overwrite"
	Stop      = "stop"
)

// ManagesCRDs reports whether runs apply the charts' CRDs, which they do unless told otherwise.
func (s Settings) ManagesCRDs() bool { return s.ManageCRDs == nil || *s.ManageCRDs }

// PreRun returns Pre Run as a command carries it.
func (s Settings) PreRun() string { return shell.Normalize(valueOf(s.PreRunCommand)) }

// PostRun returns Post Run as a command carries it.
func (s Settings) PostRun() string { return shell.Normalize(valueOf(s.PostRunCommand)) }

// Values returns the stored YAML of a component, as it was saved.
func (s Settings) Values(name component.Name) string {
	if name == component.NA {
		return valueOf(s.NAValues)
	}
	return valueOf(s.WAValues)
}

// AllowsAutoUpgrade reports whether the unattended upgrade may be handed out.
func (s Settings) AllowsAutoUpgrade() bool { return valueOf(s.AutoUpgrade) }

// AllowsAutoApply reports whether the agent may apply saved changes and new targets.
func (s Settings) AllowsAutoApply() bool { return valueOf(s.AutoApply) }

// StorageClassName returns the storage class, or "" if none is set.
func (s Settings) StorageClassName() string { return valueOf(s.StorageClass) }

// FollowedChannel returns the channel, which is stable unless another is set.
func (s Settings) FollowedChannel() catalog.Channel {
	return cmp.Or(catalog.Channel(valueOf(s.Channel)), catalog.Stable)
}

// ShownTo leaves out the texts for an actor who may not read them.
func (s Settings) ShownTo(actor auth.Actor) Settings {
	if !actor.Can(auth.ReadShell) {
		s.PreRunCommand, s.PostRunCommand, s.NAValues, s.WAValues = nil, nil, nil, nil
	}
	return s
}

const maxImageSourceLength = 256

var registryPrefix = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?(:[0-9]{1,5})?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*/?$`)

// Validate checks every setting but the texts. For each of these, "" is as good as unset.
func (s Settings) Validate(published catalog.Catalog) error {
	if class := s.StorageClassName(); class != "" && len(validation.IsDNS1123Subdomain(class)) > 0 {
		return refusal.Invalid.Errorf("storageClass must be the name of a StorageClass: lower-case letters, digits, dots and hyphens.")
	}
	if source := valueOf(s.ImageSource); source != "" && (len(source) > maxImageSourceLength || !registryPrefix.MatchString(source)) {
		return refusal.Invalid.Errorf("imageSource must be a registry prefix such as registry.example.com/mirror, with no scheme, tag or digest.")
	}
	if !s.FollowedChannel().Valid() {
		return refusal.Invalid.Errorf("channel must be stable or development.")
	}
	if choice := cmp.Or(valueOf(s.OnDrift), Overwrite); choice != Overwrite && choice != Stop {
		return refusal.Invalid.Errorf("onDrift must be overwrite or stop.")
	}
	if wanted := valueOf(s.TargetRelease); wanted != "" {
		if _, ok := published.Find(wanted); !ok {
			return refusal.Invalid.Errorf("targetRelease is not a published release. GET /releases lists them; null follows the channel.")
		}
	}
	return nil
}

// valueOf reads an optional field, taking unset as zero.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
