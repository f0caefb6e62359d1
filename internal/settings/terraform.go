package settings

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// SaveFromTerraform is Save for the Terraform provider. Its first save for a cluster may not erase Pre Run or Post Run:
// its examples set both to "", and the plan for a new resource does not show what is stored. Later plans do.
func (s *Store) SaveFromTerraform(ctx context.Context, actor auth.Actor, id uuid.UUID, draft Draft) (Saved, error) {
	stored, err := s.Open(ctx, actor, id, auth.EditValues)
	if err != nil {
		return Saved{}, err
	}
	savedBefore, err := s.db.TerraformClusterExists(ctx, id)
	if err != nil {
		return Saved{}, fmt.Errorf("look up whether Terraform has saved cluster %s: %w", id, err)
	}
	// The first save lifts the guard below, so it counts only from one who may erase the two texts.
	if savedBefore || !actor.Can(auth.Operate) {
		return s.Save(ctx, actor, id, draft)
	}
	if err := refuseErasing(id, stored.Settings, draft.ApplyTo(stored.Settings)); err != nil {
		return Saved{}, err
	}
	saved, err := s.Save(ctx, actor, id, draft)
	if err != nil {
		return Saved{}, err
	}
	if err := s.db.TerraformClusterInsert(ctx, id); err != nil {
		return Saved{}, fmt.Errorf("note that Terraform has saved cluster %s: %w", id, err)
	}
	return saved, nil
}

func refuseErasing(id uuid.UUID, before, after Settings) error {
	blank := func(text *string) bool { return text == nil || strings.TrimSpace(*text) == "" }
	for _, text := range []struct {
		title, attribute, setting string
		before, after             *string
	}{
		{"Pre Run", "pre_run_command", "pre-run", before.PreRunCommand, after.PreRunCommand},
		{"Post Run", "post_run_command", "post-run", before.PostRunCommand, after.PostRunCommand},
	} {
		if !blank(text.before) && blank(text.after) {
			return refusal.Conflict.Errorf("An empty %[1]s would erase the %[2]s that was saved in the console, "+
				"so nothing was saved. To keep it, take %[1]s out of the configuration, or set it to that text. "+
				"To erase it, run `cloudpilot-console settings set %[3]s --unset %[4]s`. Then apply again.",
				text.attribute, text.title, id, text.setting)
		}
	}
	return nil
}
