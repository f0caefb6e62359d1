package settings

import (
	"strings"

	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// Draft changes some settings. A field that is not specified stays as it is, and null unsets it.
type Draft struct {
	// BaseRevision, if set, must be the current revision.
	BaseRevision *int64
	// Force saves in spite of errors about values.
	Force bool

	PreRunCommand   nullable.Nullable[string]
	PostRunCommand  nullable.Nullable[string]
	NAValues        nullable.Nullable[string]
	WAValues        nullable.Nullable[string]
	EnableNodeAgent nullable.Nullable[bool]
	StorageClass    nullable.Nullable[string]
	ImageSource     nullable.Nullable[string]
	Channel         nullable.Nullable[string]
	TargetRelease   nullable.Nullable[string]
	AutoUpgrade     nullable.Nullable[bool]
	AutoApply       nullable.Nullable[bool]
	UpgradeOnChange nullable.Nullable[bool]
	ManageCRDs      nullable.Nullable[bool]
	OnDrift         nullable.Nullable[string]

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
	merge(&s.NAValues, d.NAValues)
	merge(&s.WAValues, d.WAValues)
	merge(&s.EnableNodeAgent, d.EnableNodeAgent)
	merge(&s.StorageClass, d.StorageClass)
	merge(&s.ImageSource, d.ImageSource)
	merge(&s.Channel, d.Channel)
	merge(&s.TargetRelease, d.TargetRelease)
	merge(&s.AutoUpgrade, d.AutoUpgrade)
	merge(&s.AutoApply, d.AutoApply)
	merge(&s.UpgradeOnChange, d.UpgradeOnChange)
	merge(&s.ManageCRDs, d.ManageCRDs)
	merge(&s.OnDrift, d.OnDrift)
	merge(&s.EnableNodeRepair, d.EnableNodeRepair)
	merge(&s.EnableDiskMonitor, d.EnableDiskMonitor)
	merge(&s.EnableNodePoolDecommission, d.EnableNodePoolDecommission)
	merge(&s.EnableWorkloadMinNonSpot, d.EnableWorkloadMinNonSpot)
	merge(&s.MaintenanceEnabled, d.MaintenanceEnabled)
	merge(&s.Discount, d.Discount)
	for _, name := range component.All {
		if strings.TrimSpace(s.Values(name)) == "" {
			s = s.withoutAdoption(name)
		}
	}
	return s
}

func merge[T any](setting **T, draft nullable.Nullable[T]) {
	if draft.IsNull() {
		*setting = nil
	} else if draft.IsSpecified() {
		*setting = new(draft.MustGet())
	}
}
