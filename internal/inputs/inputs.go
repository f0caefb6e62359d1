// Package inputs reads the variables that a user gives a run. A run and a check read them alike. It does no I/O.
package inputs

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	defaultTimeoutSeconds = 600
	// A run's credential would not outlast a longer wait.
	maxTimeoutSeconds = 6 * 60 * 60
)

// Names lists the variables, but for the two that hold Helm values.
var Names = []string{
	"ENABLE_NODE_AGENT", "NODE_AGENT_TRACEFS_ENABLED", "NODE_AGENT_NODE_SELECTOR", "STORAGE_CLASS", "SKIP_SC_VERIFICATION",
	"CLOUDPILOT_PLAN", "CLOUDPILOT_SKIP_PLACEMENT_CHECK", "CLOUDPILOT_ALLOW_STALE", "CLOUDPILOT_ALLOW_VERSION_JUMP", "CLOUDPILOT_TIMEOUT",
	"CLOUDPILOT_ALLOW_MISMATCH", "CLOUDPILOT_SKIP_ADMISSION_CHECK",
}

// Options are what the variables ask for.
type Options struct {
	EnableNodeAgent *bool `json:"enableNodeAgent,omitempty"`
	Tracefs         *bool `json:"tracefs,omitempty"`
	// NodeAgentSelector is nil if it was not given, and empty if it selects every node.
	NodeAgentSelector map[string]string `json:"nodeAgentSelector"`
	StorageClass      string            `json:"storageClass,omitempty"`
	SkipBindingMode   bool              `json:"skipBindingMode,omitempty"`

	PlanOnly         bool `json:"planOnly,omitempty"`
	SkipPlacement    bool `json:"skipPlacement,omitempty"`
	SkipAdmission    bool `json:"skipAdmission,omitempty"`
	AllowStale       bool `json:"allowStale,omitempty"`
	AllowVersionJump bool `json:"allowVersionJump,omitempty"`
	AllowMismatch    bool `json:"allowMismatch,omitempty"`
	TimeoutSeconds   int  `json:"timeoutSeconds"`
}

// environment reads variables, and gathers what is wrong with them. One that is blank counts as unset.
type environment struct {
	variables map[string]string
	problems  []string
}

// Parse returns the options, and a sentence for each variable that is wrong. No sentence quotes a value.
func Parse(variables map[string]string) (parsed Options, problems []string) {
	env := environment{variables: variables}
	parsed = Options{
		EnableNodeAgent:   env.boolean("ENABLE_NODE_AGENT"),
		Tracefs:           env.boolean("NODE_AGENT_TRACEFS_ENABLED"),
		NodeAgentSelector: env.labels("NODE_AGENT_NODE_SELECTOR"),
		StorageClass:      env.objectName("STORAGE_CLASS"),
		SkipBindingMode:   env.isTrue("SKIP_SC_VERIFICATION"),
		PlanOnly:          env.isTrue("CLOUDPILOT_PLAN"),
		SkipPlacement:     env.isTrue("CLOUDPILOT_SKIP_PLACEMENT_CHECK"),
		SkipAdmission:     env.isTrue("CLOUDPILOT_SKIP_ADMISSION_CHECK"),
		AllowStale:        env.isTrue("CLOUDPILOT_ALLOW_STALE"),
		AllowVersionJump:  env.isTrue("CLOUDPILOT_ALLOW_VERSION_JUMP"),
		AllowMismatch:     env.isTrue("CLOUDPILOT_ALLOW_MISMATCH"),
		TimeoutSeconds:    env.seconds("CLOUDPILOT_TIMEOUT"),
	}
	return parsed, env.problems
}

// Require is Parse for a run, which any wrong variable stops.
func Require(variables map[string]string) (Options, error) {
	parsed, problems := Parse(variables)
	if len(problems) > 0 {
		return Options{}, refusal.Invalid.Errorf("%s\nNothing was changed.", strings.Join(problems, "\n"))
	}
	return parsed, nil
}

// Timeout returns how long each wait may take.
func (o Options) Timeout() time.Duration { return time.Duration(o.TimeoutSeconds) * time.Second }

// NodeAgentChoices returns the Helm values that the options give for tracefs and the selector.
func (o Options) NodeAgentChoices() map[values.Choice]any {
	chosen := map[values.Choice]any{}
	if o.Tracefs != nil {
		chosen[values.Tracefs] = *o.Tracefs
	}
	if o.NodeAgentSelector != nil {
		selector := values.Tree{}
		for key, value := range o.NodeAgentSelector {
			selector[key] = value
		}
		chosen[values.NodeAgentSelector] = selector
	}
	return chosen
}

func (e *environment) text(name string) string { return strings.TrimSpace(e.variables[name]) }

func (e *environment) refuse(name, rule string) {
	e.problems = append(e.problems, fmt.Sprintf("%s must be %s.", name, rule))
}

func (e *environment) boolean(name string) *bool {
	switch strings.ToLower(e.text(name)) {
	case "true":
		return new(true)
	case "false":
		return new(false)
	case "":
	default:
		e.refuse(name, "true or false")
	}
	return nil
}

func (e *environment) isTrue(name string) bool {
	value := e.boolean(name)
	return value != nil && *value
}

func (e *environment) seconds(name string) int {
	if e.text(name) == "" {
		return defaultTimeoutSeconds
	}
	seconds, err := strconv.Atoi(e.text(name))
	if err != nil || seconds < 1 || seconds > maxTimeoutSeconds {
		e.refuse(name, "a whole number of seconds, from 1 to "+strconv.Itoa(maxTimeoutSeconds))
	}
	return seconds
}

func (e *environment) objectName(name string) string {
	if e.text(name) != "" && len(validation.IsDNS1123Subdomain(e.text(name))) > 0 {
		e.refuse(name, "the name of an object in the cluster: lower-case letters, digits, dots and hyphens")
		return ""
	}
	return e.text(name)
}

func (e *environment) labels(name string) map[string]string {
	if e.text(name) == "" {
		return nil
	}
	var given map[string]*string
	valid := json.Unmarshal([]byte(e.text(name)), &given) == nil && given != nil
	labels := map[string]string{}
	for key, value := range given {
		if valid = valid && value != nil && len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(*value)) == 0; valid {
			labels[key] = *value
		}
	}
	if !valid {
		e.refuse(name, `a JSON object of valid labels with their values in quotes, such as {"example.com/metrics":"true"}`)
		return nil
	}
	return labels
}
