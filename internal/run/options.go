package run

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	defaultTimeoutSeconds = 600
	// A run's credential would not outlast a longer wait.
	maxTimeoutSeconds = 6 * 60 * 60
)

// options are what an installer found in its environment.
type options struct {
	EnableNodeAgent *bool `json:"enableNodeAgent,omitempty"`
	Tracefs         *bool `json:"tracefs,omitempty"`
	// NodeAgentSelector is nil if it was not given, and empty if it selects every node.
	NodeAgentSelector map[string]string `json:"nodeAgentSelector"`
	StorageClass      string            `json:"storageClass,omitempty"`
	SkipBindingMode   bool              `json:"skipBindingMode,omitempty"`

	PlanOnly         bool `json:"planOnly,omitempty"`
	SkipPlacement    bool `json:"skipPlacement,omitempty"`
	AllowStale       bool `json:"allowStale,omitempty"`
	AllowVersionJump bool `json:"allowVersionJump,omitempty"`
	TimeoutSeconds   int  `json:"timeoutSeconds"`
}

// environment reads variables, and gathers what is wrong with them. One that is blank counts as unset.
type environment struct {
	form     Form
	problems []error
}

func parseOptions(form Form) (options, error) {
	env := environment{form: form}
	parsed := options{
		EnableNodeAgent:   env.boolean("ENABLE_NODE_AGENT"),
		Tracefs:           env.boolean("NODE_AGENT_TRACEFS_ENABLED"),
		NodeAgentSelector: env.labels("NODE_AGENT_NODE_SELECTOR"),
		StorageClass:      env.objectName("STORAGE_CLASS"),
		SkipBindingMode:   env.isTrue("SKIP_SC_VERIFICATION"),
		PlanOnly:          env.isTrue("CLOUDPILOT_PLAN"),
		SkipPlacement:     env.isTrue("CLOUDPILOT_SKIP_PLACEMENT_CHECK"),
		AllowStale:        env.isTrue("CLOUDPILOT_ALLOW_STALE"),
		AllowVersionJump:  env.isTrue("CLOUDPILOT_ALLOW_VERSION_JUMP"),
		TimeoutSeconds:    env.seconds("CLOUDPILOT_TIMEOUT"),
	}
	if len(env.problems) > 0 {
		return options{}, refusal.Invalid.Errorf("%v", errors.Join(env.problems...))
	}
	return parsed, nil
}

func (e *environment) text(name string) string { return strings.TrimSpace(e.form[name]) }

func (e *environment) refuse(name, rule string) {
	e.problems = append(e.problems, refusal.Invalid.Errorf("%s must be %s. Nothing was changed.", name, rule))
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
	}
	return labels
}
