package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
)

type startRollout struct {
	File     *string  `short:"f" xor:"change" placeholder:"FILE" help:"The whole request, as YAML or JSON, or -."`
	Release  *string  `xor:"change" placeholder:"VERSION" help:"Roll out this release."`
	ValueSet *string  `xor:"change" placeholder:"NAME" help:"Roll out a change of this set. The rest of it stays."`
	Name     *string  `help:"What to call the rollout."`
	Stage    []string `sep:"none" placeholder:"SELECTOR[:RULE...]" help:"Once for each stage, in order. The rules are max-parallel=N, soak=10m and manual. An empty selector matches all that are left."`

	SetSelector  *string  `placeholder:"SELECTOR" help:"With --value-set, the clusters that get the set."`
	Priority     *int     `placeholder:"N" help:"With --value-set, its priority."`
	NAValues     *string  `name:"na-values" placeholder:"FILE" help:"With --value-set, the Node Autoscaler's values."`
	WAValues     *string  `name:"wa-values" placeholder:"FILE" help:"The same for the Workload Autoscaler."`
	Unset        []string `placeholder:"PART" help:"With --value-set, texts to clear: na-values or wa-values."`
	BaseRevision *int64   `placeholder:"N" help:"With --value-set, refuse unless this is its current revision."`

	Force  bool `help:"Start in spite of errors about values."`
	DryRun bool `xor:"after" help:"Show the findings, the stages and which values would change, and start nothing."`
	Follow bool `xor:"after" help:"Then follow it."`
	proposeFlags
}

// Validate is called by the flag parser.
func (s startRollout) Validate() error {
	changesSet := s.SetSelector != nil || s.Priority != nil || s.NAValues != nil || s.WAValues != nil ||
		s.Unset != nil || s.BaseRevision != nil
	switch {
	case s.File == nil && s.Release == nil && s.ValueSet == nil:
		return errors.New("give --release, --value-set or --file")
	case s.File != nil && s.Stage != nil:
		return errors.New("--stage does not go with --file, which has the stages")
	case s.File == nil && s.Stage == nil:
		return errors.New("give --stage once for each stage, such as --stage env=dev:soak=10m --stage env=prod")
	case s.Follow && s.Propose:
		return errors.New("--follow does not go with --propose, since the rollout starts when it is approved")
	case s.ValueSet == nil && changesSet:
		return errors.New("the flags that change a set go with --value-set")
	}
	return valueSetArgument{valueOf(s.ValueSet)}.Validate()
}

func (s startRollout) Run(c *Client) error {
	wanted, file, err := s.request(c)
	if err != nil {
		return err
	}
	wanted.Name = cmp.Or(s.Name, wanted.Name)
	params := &api.StartRolloutParams{Force: &s.Force, DryRun: &s.DryRun}
	//nolint:bodyclose // The reply's reader closes it.
	started, err := data[api.StartedRollout](c.api.StartRollout(c.Context, params, wanted))
	if err := c.reportRefusal(err, file); errors.Is(err, errNothingSaved) {
		return errors.New("nothing was started")
	} else if err != nil {
		return err
	}
	lines := groupedFindingLines(started.Findings, file) + omittedLine(started.OmittedFindings)
	if s.DryRun {
		lines += valueChangeLines(started.ValueChanges) + omittedLine(started.OmittedValueChanges)
	}
	// --json prints one value, which is then the rollout at its end.
	if !s.Follow || !c.JSON {
		if err := c.print(started, "%s", lines+coverageLines(started)); err != nil {
			return err
		}
	}
	switch {
	case s.DryRun:
		c.remark("Nothing was started.")
	case s.Follow:
		return c.followRollout(strconv.FormatInt(started.ID, 10))
	default:
		c.remark("Started rollout %d. `rollouts follow %[1]d` follows it.", started.ID)
	}
	return nil
}

// request also returns what names the files of a set's texts, which may be nil.
func (s startRollout) request(c *Client) (wanted api.NewRollout, file fileOf, err error) {
	if s.File != nil {
		wanted, err = readRollout(c.Session, fileArgument{*s.File})
		return wanted, nil, err
	}
	for _, text := range s.Stage {
		stage, err := parseStage(text)
		if err != nil {
			return wanted, nil, exitError{ExitUsage, fmt.Errorf("--stage %q: %w", text, err)}
		}
		wanted.Stages = append(wanted.Stages, stage)
	}
	if wanted.Change.TargetRelease = s.Release; s.Release != nil {
		return wanted, nil, nil
	}
	parts := valueSetParts{valueSetArgument{*s.ValueSet}, s.SetSelector, s.Priority, s.NAValues, s.WAValues, s.Unset}
	given, file, err := parts.read(c.Session)
	if err != nil {
		return wanted, nil, err
	}
	draft, err := parts.onCurrent(c, given, "--set-selector")
	wanted.Change.ValueSet = &api.RolloutValueSet{
		Name: parts.Name, Selector: draft.Selector, Priority: draft.Priority,
		NaValues: draft.NaValues, WaValues: draft.WaValues, BaseRevision: cmp.Or(s.BaseRevision, draft.BaseRevision),
	}
	return wanted, file, err
}

// ruleAsLabel finds a rule that lacks its colon. It would pass for a label, and the stage would match nothing.
var ruleAsLabel = regexp.MustCompile(`(?i)(^|,)\s*((soak|max-?parallel)\s*=|manual\s*(,|$))`)

// parseStage reads a selector and the rules after it. No selector has a colon.
func parseStage(text string) (api.RolloutStageDraft, error) {
	parts := strings.Split(text, ":")
	stage := api.RolloutStageDraft{Selector: &parts[0]}
	if ruleAsLabel.MatchString(parts[0]) {
		return stage, errors.New("put a colon before each rule, as in env=dev:soak=10m")
	}
	for _, rule := range parts[1:] {
		name, value, hasValue := strings.Cut(strings.TrimSpace(rule), "=")
		switch name = strings.ToLower(strings.ReplaceAll(name, "-", "")); {
		case name == "soak" && value != "" && stage.Soak == nil:
			stage.Soak = &value
		case name == "manual" && !hasValue && stage.Manual == nil:
			stage.Manual = new(true)
		case name == "maxparallel" && stage.MaxParallel == nil:
			limit, err := strconv.Atoi(value)
			if err != nil {
				return stage, fmt.Errorf("max-parallel takes a whole number, and not %q", value)
			}
			stage.MaxParallel = &limit
		default:
			return stage, fmt.Errorf("the rules are max-parallel=N, soak=10m and manual, once each, and not %q", rule)
		}
	}
	return stage, nil
}

func readRollout(s *Session, file fileArgument) (wanted api.NewRollout, err error) {
	text, err := file.read(s)
	if err := cmp.Or(err, requireUTF8(file.name(), text)); err != nil {
		return wanted, err
	}
	findings := fleetfile.Decode(file.name(), string(text), &wanted)
	for _, each := range findings {
		s.remark("%s:%d:%d: error: %s", each.File, max(each.Line, 1), max(each.Column, 1), printable(each.Message))
	}
	if len(findings) > 0 {
		return wanted, fmt.Errorf("%s is not a rollout", file.name())
	} else if wanted.Change == (api.RolloutChange{}) || len(wanted.Stages) == 0 {
		return wanted, fmt.Errorf("%s is not a rollout: it needs change and stages", file.name())
	}
	return wanted, nil
}
