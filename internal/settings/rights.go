package settings

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Needs returns the permission that it takes to save next in the place of s.
func (s Settings) Needs(next Settings) auth.Permission {
	s.NAValues, s.WAValues, s.NodeOverlays = next.NAValues, next.WAValues, next.NodeOverlays
	// Removing adopted values also ends their adoption.
	if s.Equal(next) || (Draft{}).ApplyTo(s).Equal(next) {
		return auth.EditValues
	}
	return auth.Operate
}

// SentBy returns next as it counts from an actor. One who may not change Pre Run and Post Run may send them back
// as they read: with other line ends, or empty where they are unset.
func (s Settings) SentBy(actor auth.Actor, next Settings) Settings {
	if actor.Can(auth.Operate) {
		return next
	}
	if next.PreRun() == s.PreRun() {
		next.PreRunCommand = s.PreRunCommand
	}
	if next.PostRun() == s.PostRun() {
		next.PostRunCommand = s.PostRunCommand
	}
	return next
}

// Permit refuses an actor who may not save next in the place of s.
func (s Settings) Permit(actor auth.Actor, next Settings) error {
	if actor.Can(auth.Operate) {
		return nil
	}
	if err := actor.Require(auth.EditValues); err != nil || actor.Can(s.Needs(next)) {
		return err
	}
	return refusal.Forbidden.Errorf("The %s role may change only stored values and overlays, and never Pre Run, "+
		"Post Run or another setting. Leave those as they are, or ask an operator.", actor.Role)
}
