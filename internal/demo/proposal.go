package demo

import (
	"cmp"
	"errors"

	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// propose protects the prod clusters, and leaves a change to one of them for whoever signs in to approve.
func (f *filler) propose() error {
	prod, errSelector := label.ParseSelector("env=prod")
	editor, errKey := f.newKey("sample-editor", auth.Editor)
	if err := cmp.Or(errSelector, errKey); err != nil {
		return err
	}
	if _, err := f.Approvals.SaveRule(f.ctx, auth.Console, "sample-prod", prod); err != nil {
		return err
	}
	draft := settings.Draft{NAValues: nullable.NewNullableWithValue("replicas: 3\n" + sampleValues)}
	_, held := f.Settings.Save(f.ctx, editor, shopProd.record().DeriveID(), draft)
	if held == nil {
		return errors.New("the rule did not hold the change back")
	}
	_, err := f.Approvals.Open(f.ctx, editor, held, "A sample proposal: one replica for each of three zones.")
	return err
}
