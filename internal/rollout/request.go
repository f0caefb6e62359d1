package rollout

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// The limits of a rollout.
const (
	MaxNameLength = 100
	MaxStages     = 50
	MaxClusters   = 10_000
	MaxSoak       = 30 * 24 * time.Hour
)

// Request asks for a rollout.
type Request struct {
	// Name is for people, and need not be unique. If it is empty, the change gives one.
	Name   string
	Change Change
	Stages []Stage
	changeset.Options
}

func (r Request) name() string {
	if r.Change.ValueSet != nil {
		return cmp.Or(strings.TrimSpace(r.Name), r.Change.ValueSet.Name)
	}
	return cmp.Or(strings.TrimSpace(r.Name), "to-"+r.Change.TargetRelease)
}

func (r Request) validate() error {
	unprintable := func(char rune) bool { return !unicode.IsGraphic(char) }
	switch name := strings.TrimSpace(r.Name); {
	case utf8.RuneCountInString(name) > MaxNameLength || strings.ContainsFunc(name, unprintable) || !utf8.ValidString(name):
		return refusal.Invalid.Errorf("A rollout's name may have up to %d printable characters.", MaxNameLength)
	case (r.Change.TargetRelease == "") == (r.Change.ValueSet == nil):
		return refusal.Invalid.Errorf("A rollout changes either the target release or one value set. Give one of the two.")
	case len(r.Stages) == 0 || len(r.Stages) > MaxStages:
		return refusal.Invalid.Errorf("A rollout needs from 1 to %d stages.", MaxStages)
	}
	for i, stage := range r.Stages {
		switch {
		case stage.MaxParallel < 0:
			return refusal.Invalid.Errorf("Stage %d has a negative limit. Leave it out to change all its clusters at once.", i+1)
		case stage.Soak < 0 || stage.Soak > MaxSoak:
			return refusal.Invalid.Errorf("The soak time of stage %d must be from 0 to 30 days.", i+1)
		}
	}
	return nil
}
