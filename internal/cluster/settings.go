package cluster

import (
	"cmp"
	"regexp"

	"github.com/oapi-codegen/nullable"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/autoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/prerun"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Settings are what a revision holds. Nil is unset, which differs from "" and from false.
type Settings struct {
	PreRunCommand   *string `json:"preRunCommand,omitempty"`
	PostRunCommand  *string `json:"postRunCommand,omitempty"`
	EnableNodeAgent *bool   `json:"enableNodeAgent,omitempty"`
	StorageClass    *string `json:"storageClass,omitempty"`
	ImageSource     *string `json:"imageSource,omitempty"`
	Channel         *string `json:"channel,omitempty"`
	TargetRelease   *string `json:"targetRelease,omitempty"`
	AutoUpgrade     *bool   `json:"autoUpgrade,omitempty"`
	UpgradeOnChange *bool   `json:"upgradeOnChange,omitempty"`

	// These two have routes of their own, and are here so that they have revisions.
	NodeOverlays overlay.Set       `json:"nodeOverlays,omitempty"`
	Autoscaler   autoscaler.Config `json:"autoscalerConfig,omitzero"`

	// These are the Terraform provider's. They are stored and returned, and nothing acts on them.
	EnableNodeRepair           *bool    `json:"enableNodeRepair,omitempty"`
	EnableDiskMonitor          *bool    `json:"enableDiskMonitor,omitempty"`
	EnableNodePoolDecommission *bool    `json:"enableNodePoolDecommission,omitempty"`
	EnableWorkloadMinNonSpot   *bool    `json:"enableWorkloadMinNonSpot,omitempty"`
	MaintenanceEnabled         *bool    `json:"maintenanceEnabled,omitempty"`
	Discount                   *float64 `json:"discount,omitempty"`
}

// Draft changes some settings. A field that is not specified stays as it is, and null unsets it.
type Draft struct {
	// BaseRevision, if set, must be the current revision.
	BaseRevision *int64
	// Force saves in spite of errors about values.
	Force bool

	PreRunCommand   nullable.Nullable[string]
	PostRunCommand  nullable.Nullable[string]
	EnableNodeAgent nullable.Nullable[bool]
	StorageClass    nullable.Nullable[string]
	ImageSource     nullable.Nullable[string]
	Channel         nullable.Nullable[string]
	TargetRelease   nullable.Nullable[string]
	AutoUpgrade     nullable.Nullable[bool]
	UpgradeOnChange nullable.Nullable[bool]

	EnableNodeRepair           nullable.Nullable[bool]
	EnableDiskMonitor          nullable.Nullable[bool]
	EnableNodePoolDecommission nullable.Nullable[bool]
	EnableWorkloadMinNonSpot   nullable.Nullable[bool]
	MaintenanceEnabled         nullable.Nullable[bool]
	Discount                   nullable.Nullable[float64]
}

// ApplyTo returns the settings with the draft merged in.
func (d Draft) ApplyTo(s Settings) Settings {
	merge(&s.PreRunCommand, d.PreRunCommand)
	merge(&s.PostRunCommand, d.PostRunCommand)
	merge(&s.EnableNodeAgent, d.EnableNodeAgent)
	merge(&s.StorageClass, d.StorageClass)
	merge(&s.ImageSource, d.ImageSource)
	merge(&s.Channel, d.Channel)
	merge(&s.TargetRelease, d.TargetRelease)
	merge(&s.AutoUpgrade, d.AutoUpgrade)
	merge(&s.UpgradeOnChange, d.UpgradeOnChange)
	merge(&s.EnableNodeRepair, d.EnableNodeRepair)
	merge(&s.EnableDiskMonitor, d.EnableDiskMonitor)
	merge(&s.EnableNodePoolDecommission, d.EnableNodePoolDecommission)
	merge(&s.EnableWorkloadMinNonSpot, d.EnableWorkloadMinNonSpot)
	merge(&s.MaintenanceEnabled, d.MaintenanceEnabled)
	merge(&s.Discount, d.Discount)
	return s
}

func merge[T any](setting **T, draft nullable.Nullable[T]) {
	if draft.IsNull() {
		*setting = nil
	} else if draft.IsSpecified() {
		*setting = new(draft.MustGet())
	}
}

// PreRun returns Pre Run as a command carries it.
func (s Settings) PreRun() string { return prerun.Normalize(valueOf(s.PreRunCommand)) }

// PostRun returns Post Run as a command carries it.
func (s Settings) PostRun() string { return prerun.Normalize(valueOf(s.PostRunCommand)) }

// StorageClassName returns the storage class, or "" if none is set.
func (s Settings) StorageClassName() string { return valueOf(s.StorageClass) }

// AllowsAutoUpgrade reports whether the unattended upgrade may be handed out.
func (s Settings) AllowsAutoUpgrade() bool { return valueOf(s.AutoUpgrade) }

// FollowedChannel returns the channel, which is stable unless another is set.
func (s Settings) FollowedChannel() release.Channel {
	return cmp.Or(release.Channel(valueOf(s.Channel)), release.Stable)
}

// Target returns the chart that these settings ask for in a slot.
func (s Settings) Target(catalog release.Catalog, slot values.Slot) (release.Pin, bool) {
	return catalog.Target(slot, s.FollowedChannel(), valueOf(s.TargetRelease))
}

func (s Settings) shownTo(actor auth.Actor) Settings {
	if !actor.Can(auth.ReadShell) {
		s.PreRunCommand, s.PostRunCommand = nil, nil
	}
	return s
}

var registryPrefix = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?(:[0-9]{1,5})?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*/?$`)

// validate checks every setting but the two texts. For each of these, "" is as good as unset.
func (s Settings) validate(catalog release.Catalog) error {
	if class := s.StorageClassName(); class != "" && len(validation.IsDNS1123Subdomain(class)) > 0 {
		return refusal.Invalid.Errorf("storageClass must be the name of a StorageClass: lower-case letters, digits, dots and hyphens.")
	}
	if source := valueOf(s.ImageSource); source != "" && (len(source) > maxFieldLength || !registryPrefix.MatchString(source)) {
		return refusal.Invalid.Errorf("imageSource must be a registry prefix such as registry.example.com/mirror, with no scheme, tag or digest.")
	}
	if !s.FollowedChannel().Valid() {
		return refusal.Invalid.Errorf("channel must be stable or development.")
	}
	if wanted := valueOf(s.TargetRelease); wanted != "" {
		if _, ok := catalog.Find(wanted); !ok {
			return refusal.Invalid.Errorf("targetRelease is not a published release. GET /releases lists them; null follows the channel.")
		}
	}
	return nil
}
