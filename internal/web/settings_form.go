package web

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// settingsForm is the settings as a form shows them. It cannot tell unset from "", nor CRLF from LF, so a save
// carries only the fields whose shown value was changed. The rest keep the bytes that Terraform may have put there.
type settingsForm struct {
	NAValues, WAValues, PreRun, PostRun                                string
	EnableNodeAgent, StorageClass, ImageSource, Channel, TargetRelease string
	ManageCRDs, OnDrift                                                string
	AutoUpgrade, AutoApply, UpgradeOnChange                            bool
}

func formOf(settings settings.Settings) settingsForm {
	form := settingsForm{
		NAValues: settings.Text(check.NAValues), WAValues: settings.Text(check.WAValues),
		PreRun: settings.PreRun(), PostRun: settings.PostRun(),
		StorageClass: settings.StorageClassName(), Channel: string(settings.FollowedChannel()),
		AutoUpgrade: settings.AllowsAutoUpgrade(), UpgradeOnChange: settings.UpgradeOnChange != nil && *settings.UpgradeOnChange,
		AutoApply: settings.AllowsAutoApply(),
	}
	if settings.EnableNodeAgent != nil {
		form.EnableNodeAgent = strconv.FormatBool(*settings.EnableNodeAgent)
	}
	if !settings.ManagesCRDs() {
		form.ManageCRDs = "false"
	}
	if settings.OnDrift != nil {
		form.OnDrift = *settings.OnDrift
	}
	if settings.ImageSource != nil {
		form.ImageSource = *settings.ImageSource
	}
	if settings.TargetRelease != nil {
		form.TargetRelease = *settings.TargetRelease
	}
	return form
}

// namedChoice is a field of the form, by the API's name for it.
type namedChoice struct{ name, value string }

// choices returns the fields that are replaced whole, and that have more than two values.
func (f settingsForm) choices() []namedChoice {
	return []namedChoice{
		{"channel", f.Channel}, {"targetRelease", f.TargetRelease}, {"enableNodeAgent", f.EnableNodeAgent},
		{"storageClass", f.StorageClass}, {"imageSource", f.ImageSource}, {"onDrift", f.OnDrift},
	}
}

// text returns the place of one of settings.TextFields, or nil for any other field.
func (f *settingsForm) text(field check.Field) *string {
	return map[check.Field]*string{
		check.NAValues: &f.NAValues, check.WAValues: &f.WAValues, check.PreRun: &f.PreRun, check.PostRun: &f.PostRun,
	}[field]
}

// postedText returns a text of the form. If the form lacks it, as one from an older console may, it is as in base.
func (v *visit) postedText(field check.Field, base settings.Settings) string {
	if !v.r.PostForm.Has(string(field)) {
		return base.Text(field)
	}
	return shell.Normalize(v.r.PostForm.Get(string(field)))
}

func (v *visit) postedSettings(base settings.Settings) settingsForm {
	form := formOf(base)
	// A browser does not send the fields that are disabled for one who may not change them.
	if v.CanOperate() || v.r.PostForm.Has("channel") {
		form = v.postedChoices()
	}
	for _, field := range settings.TextFields {
		*form.text(field) = v.postedText(field, base)
	}
	return form
}

// postedChoices reads all of the form but its texts.
func (v *visit) postedChoices() settingsForm {
	return settingsForm{
		EnableNodeAgent: v.Field("enableNodeAgent"), StorageClass: v.Field("storageClass"), ImageSource: v.Field("imageSource"),
		Channel: v.Field("channel"), TargetRelease: v.Field("targetRelease"), ManageCRDs: v.Field("manageCRDs"), OnDrift: v.Field("onDrift"),
		AutoUpgrade: v.Field("autoUpgrade") != "", UpgradeOnChange: v.Field("upgradeOnChange") != "",
		AutoApply: v.Field("autoApply") != "",
	}
}

// since returns a draft of what was changed after the form showed base.
func (f settingsForm) since(base settingsForm) settings.Draft {
	return settings.Draft{
		NAValues: changed(base.NAValues, f.NAValues), WAValues: changed(base.WAValues, f.WAValues),
		PreRunCommand: changed(base.PreRun, f.PreRun), PostRunCommand: changed(base.PostRun, f.PostRun),
		StorageClass: changedOrUnset(base.StorageClass, f.StorageClass), ImageSource: changedOrUnset(base.ImageSource, f.ImageSource),
		Channel: changedOrUnset(base.Channel, f.Channel), TargetRelease: changedOrUnset(base.TargetRelease, f.TargetRelease),
		AutoUpgrade: changed(base.AutoUpgrade, f.AutoUpgrade), UpgradeOnChange: changed(base.UpgradeOnChange, f.UpgradeOnChange),
		EnableNodeAgent: changedSwitch(base.EnableNodeAgent, f.EnableNodeAgent), ManageCRDs: changedSwitch(base.ManageCRDs, f.ManageCRDs),
		OnDrift: changedOrUnset(base.OnDrift, f.OnDrift), AutoApply: changed(base.AutoApply, f.AutoApply),
	}
}

// changedSwitch reads a choice of true, false, or "" for unset.
func changedSwitch(before, after string) (field nullable.Nullable[bool]) {
	switch after {
	case before:
	case "":
		field.SetNull()
	default:
		field.Set(after == "true")
	}
	return field
}

func changed[T comparable](before, after T) (field nullable.Nullable[T]) {
	if before != after {
		field.Set(after)
	}
	return field
}

func changedOrUnset(before, after string) nullable.Nullable[string] {
	if before != after && after == "" {
		return nullable.NewNullNullable[string]()
	}
	return changed(before, after)
}

// recordField is an optional field of the record. Was travels with the form, so that only an edit is saved, and
// not over a colleague's.
type recordField struct {
	Name        values.Field
	Label, Hint string
	Value, Was  string
	// Conflict means that a colleague has changed it too, to what Was now holds.
	Conflict bool
}

func recordFieldsOf(record cluster.Record) []recordField {
	fields := []recordField{
		{Name: values.Identity, Label: "Cloud identity", Hint: "The role ARN, client ID or service account that the Node Autoscaler runs as.", Was: record.Identity},
		{Name: values.ProjectID, Label: "Project ID", Hint: "Needed on GCP.", Was: record.ProjectID},
		{Name: values.ClusterLocation, Label: "Location", Hint: "The zone of a zonal cluster. Empty means the region.", Was: record.Location},
		{Name: values.ProviderClusterID, Label: "Provider's cluster ID", Hint: "The cloud's own ID for the cluster.", Was: record.ProviderClusterID},
	}
	for _, name := range component.All {
		if record.Provider != "" && !slices.Contains(record.Provider.Components(), name) {
			continue
		}
		spec, own := name.Spec(), record.OwnRelease(name)
		const hint = "Empty means %s. It cannot change while it is installed."
		fields = append(fields, recordField{
			Name: cluster.NameField(name), Label: spec.Title + "'s Helm release",
			Hint: fmt.Sprintf(hint, spec.DefaultRelease.Name), Was: own.Name,
		}, recordField{
			Name: cluster.NamespaceField(name), Label: spec.Title + "'s namespace",
			Hint: fmt.Sprintf(hint, spec.DefaultRelease.Namespace), Was: own.Namespace,
		})
	}
	for i := range fields {
		fields[i].Value = fields[i].Was
	}
	return fields
}

func (v *visit) postedRecord() (fields []recordField, patch cluster.Patch) {
	fields, patch = recordFieldsOf(v.Cluster.Record), cluster.Patch{Fields: values.Record{}, Was: values.Record{}}
	for i, field := range fields {
		if typed, was := v.Field(string(field.Name)), v.Field("was."+string(field.Name)); typed != was {
			patch.Fields[field.Name], patch.Was[field.Name] = typed, was
			fields[i].Value, fields[i].Conflict = typed, field.Was != was && field.Was != typed
		}
	}
	return fields, patch
}
