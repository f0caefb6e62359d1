package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type settingsCommands struct {
	Get       getSettings     `cmd:"" help:"Show the settings."`
	Set       setSettings     `cmd:"" help:"Change some settings, of one cluster or of many. The others stay as they are."`
	Revisions listRevisions   `cmd:"" help:"List revisions, newest first."`
	Restore   restoreRevision `cmd:"" help:"Save an earlier revision as a new one, and list what changed."`
}

func (settingsCommands) Help() string {
	return examples(
		"settings set prod --storage-class gp3 --enable-node-agent=false",
		"settings set prod --unset target-release",
		"settings set prod --na-values na.yaml --wa-values wa.yaml",
		"settings set -l env=dev --target-release 1.2.0 --yes",
		"settings restore prod 3 --dry-run",
		"settings restore prod 3 --pre-run-only")
}

type getSettings struct{ clusterArgument }

func (g getSettings) Run(c *Client) error {
	return c.describe(onCluster[api.Settings](c, g.Cluster, func(id string) (*http.Response, error) { return c.api.GetSettings(c.Context, id) }))
}

type saveFlags struct {
	BaseRevision *int64 `placeholder:"N" help:"Refuse unless this is the current revision."`
	Force        bool   `help:"Save in spite of errors about values."`
	proposeFlags
}

type setSettings struct {
	Cluster  string  `arg:"" optional:"" help:"The cluster's name or ID, unless -l is given."`
	Selector *string `short:"l" help:"Change the clusters that this selector matches, all or none, after showing which."`
	Yes      bool    `short:"y" help:"With -l, go on without asking."`
	DryRun   bool    `help:"Show what would change, and change nothing."`

	EnableNodeAgent *bool    `help:"Whether the Workload Autoscaler runs NodeAgent. Add =false to turn this or another switch off."`
	StorageClass    *string  `help:"The class of a new metrics volume."`
	ImageSource     *string  `help:"A registry prefix to pull every image from."`
	Channel         *string  `enum:"stable,development" help:"One of ${enum}."`
	TargetRelease   *string  `help:"The release to install, in place of the channel's newest."`
	AutoUpgrade     *bool    `help:"Allow the unattended upgrade."`
	AutoApply       *bool    `help:"Let the agent apply saved changes and new targets."`
	UpgradeOnChange *bool    `help:"Tell Terraform to upgrade when there are pending changes."`
	ManageCRDs      *bool    `name:"manage-crds" help:"Whether runs apply the charts' CRDs."`
	OnDrift         *string  `enum:"overwrite,stop" help:"What a run does that would undo a hand edit. One of ${enum}."`
	NAValues        *string  `name:"na-values" placeholder:"FILE" help:"A YAML file to store as the Node Autoscaler's values."`
	WAValues        *string  `name:"wa-values" placeholder:"FILE" help:"The same for the Workload Autoscaler."`
	Unset           []string `placeholder:"SETTING" help:"Settings to unset, by their flags' names, or pre-run or post-run."`
	saveFlags
}

func (s setSettings) Run(c *Client) error {
	if err := s.checkTarget(); err != nil {
		return exitError{ExitUsage, err}
	}
	draft := api.SettingsDraft{
		BaseRevision: s.BaseRevision, EnableNodeAgent: given(s.EnableNodeAgent), StorageClass: given(s.StorageClass), ImageSource: given(s.ImageSource),
		Channel: given(s.Channel), TargetRelease: given(s.TargetRelease), AutoUpgrade: given(s.AutoUpgrade), UpgradeOnChange: given(s.UpgradeOnChange),
		ManageCRDs: given(s.ManageCRDs), OnDrift: given(s.OnDrift), AutoApply: given(s.AutoApply),
	}
	files, err := c.readValues(s.NAValues, s.WAValues, func(flag, text string) { textSettings[flag].in(&draft).Set(text) })
	if err != nil {
		return err
	}
	err = unset(s.Unset, map[string]unsettable{
		"enable-node-agent": &draft.EnableNodeAgent, "storage-class": &draft.StorageClass, "image-source": &draft.ImageSource, "channel": &draft.Channel,
		"target-release": &draft.TargetRelease, "auto-upgrade": &draft.AutoUpgrade, "upgrade-on-change": &draft.UpgradeOnChange,
		"manage-crds": &draft.ManageCRDs, "on-drift": &draft.OnDrift, "pre-run": &draft.PreRunCommand, "post-run": &draft.PostRunCommand,
		"na-values": &draft.NaValues, "wa-values": &draft.WaValues, "auto-apply": &draft.AutoApply,
	})
	if err != nil {
		return err
	}
	if s.Selector != nil || s.DryRun {
		return s.showAndSave(c, draft, files)
	}
	saved, err := onCluster[api.SavedSettings](c, s.Cluster, func(id string) (*http.Response, error) {
		return c.api.SaveSettings(c.Context, id, &api.SaveSettingsParams{Force: &s.Force}, draft)
	})
	return c.reportSave(saved, err, files)
}

// readValues reads the files of --na-values and --wa-values. It gives put each text with its flag's name, and returns
// the files' names by field.
func (s *Session) readValues(na, wa *string, put func(flag, text string)) (map[string]string, error) {
	files := map[string]string{}
	for _, flag := range []struct {
		name string
		path *string
	}{{"na-values", na}, {"wa-values", wa}} {
		if flag.path == nil {
			continue
		}
		file := fileArgument{*flag.path}
		text, err := file.read(s)
		if err := cmp.Or(err, requireUTF8(file.name(), text)); err != nil {
			return nil, err
		}
		if len(text) == 0 && file.File == "-" {
			err := fmt.Errorf("standard input is empty; use --unset %s to clear the values", flag.name)
			return nil, exitError{ExitUsage, err}
		}
		put(flag.name, string(text))
		files[textSettings[flag.name].field] = file.name()
	}
	return files, nil
}

type unsettable interface {
	IsSpecified() bool
	SetNull()
}

func unset(names []string, fields map[string]unsettable) error {
	for _, name := range names {
		field, known := fields[name]
		if !known || field.IsSpecified() {
			return exitError{ExitUsage, fmt.Errorf("--unset takes the name of a flag that is not given too, without its dashes, and not %q", name)}
		}
		field.SetNull()
	}
	return nil
}

// reportSave shows the findings of a save, whether or not it was refused. files says which file each field's text came from.
func (c *Client) reportSave(saved api.SavedSettings, err error, files map[string]string) error {
	if refused, ok := errors.AsType[*refusedError](err); ok && len(refused.findings) > 0 {
		return errors.Join(c.print(api.Findings{Findings: refused.findings}, "%s", findingLines(refused.findings, files)), errNothingSaved)
	} else if err != nil {
		return err
	}
	c.remark("The settings are at revision %d. No running pod has changed.", saved.Revision)
	return c.print(saved, "%s", findingLines(saved.Findings, files))
}

type listRevisions struct {
	clusterArgument
	limitFlag
}

type limitFlag struct {
	Limit int `default:"50" help:"How many to list at most, or 0 for all."`
}

// Validate is called by the flag parser.
func (l limitFlag) Validate() error {
	if l.Limit < 0 {
		return errors.New("--limit must be 0 or more")
	}
	return nil
}

func (l listRevisions) Run(c *Client) error {
	id, err := c.clusterID(l.Cluster)
	if err != nil {
		return err
	}
	found, err := collect[api.Revision](l.Limit, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListRevisions(c.Context, id, &api.ListRevisionsParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "REVISION SAVED AUTHOR CHANGED", func(revision api.Revision) []any {
		author := authorText(revision.Author, revision.Approver)
		return []any{revision.Revision, revision.CreatedAt, author, strings.Join(revision.Changed, ", ")}
	})
}
