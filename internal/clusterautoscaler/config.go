// Package clusterautoscaler checks a cluster autoscaler's settings, and writes them for Scaleway's API or for the upstream chart. It does no I/O.
package clusterautoscaler

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const maxDurationLength = 100

// Config holds the ten settings. Nil leaves one to the autoscaler's default, which differs from false and from 0.
type Config struct {
	ScaleDownDisabled             *bool    `json:"scaleDownDisabled,omitempty"`
	ScaleDownDelayAfterAdd        *string  `json:"scaleDownDelayAfterAdd,omitempty"`
	ScaleDownUnneededTime         *string  `json:"scaleDownUnneededTime,omitempty"`
	ScaleDownUtilizationThreshold *float64 `json:"scaleDownUtilizationThreshold,omitempty"`
	Estimator                     *string  `json:"estimator,omitempty"`
	Expander                      *string  `json:"expander,omitempty"`
	IgnoreDaemonsetsUtilization   *bool    `json:"ignoreDaemonsetsUtilization,omitempty"`
	BalanceSimilarNodeGroups      *bool    `json:"balanceSimilarNodeGroups,omitempty"`
	ExpendablePodsPriorityCutoff  *int64   `json:"expendablePodsPriorityCutoff,omitempty"`
	MaxGracefulTerminationSec     *int64   `json:"maxGracefulTerminationSec,omitempty"`
}

// Patch changes some settings. A field that is not specified stays as it is, and null unsets it.
type Patch struct {
	ScaleDownDisabled             nullable.Nullable[bool]    `json:"scaleDownDisabled"`
	ScaleDownDelayAfterAdd        nullable.Nullable[string]  `json:"scaleDownDelayAfterAdd"`
	ScaleDownUnneededTime         nullable.Nullable[string]  `json:"scaleDownUnneededTime"`
	ScaleDownUtilizationThreshold nullable.Nullable[float64] `json:"scaleDownUtilizationThreshold"`
	Estimator                     nullable.Nullable[string]  `json:"estimator"`
	Expander                      nullable.Nullable[string]  `json:"expander"`
	IgnoreDaemonsetsUtilization   nullable.Nullable[bool]    `json:"ignoreDaemonsetsUtilization"`
	BalanceSimilarNodeGroups      nullable.Nullable[bool]    `json:"balanceSimilarNodeGroups"`
	ExpendablePodsPriorityCutoff  nullable.Nullable[int64]   `json:"expendablePodsPriorityCutoff"`
	MaxGracefulTerminationSec     nullable.Nullable[int64]   `json:"maxGracefulTerminationSec"`
}

// Apply returns the settings with a patch merged in, if a provider's autoscaler can run with them.
func (c Config) Apply(patch Patch, provider values.Provider) (Config, error) {
	merge(&c.ScaleDownDisabled, patch.ScaleDownDisabled)
	merge(&c.ScaleDownDelayAfterAdd, patch.ScaleDownDelayAfterAdd)
	merge(&c.ScaleDownUnneededTime, patch.ScaleDownUnneededTime)
	merge(&c.ScaleDownUtilizationThreshold, patch.ScaleDownUtilizationThreshold)
	merge(&c.Estimator, patch.Estimator)
	merge(&c.Expander, patch.Expander)
	merge(&c.IgnoreDaemonsetsUtilization, patch.IgnoreDaemonsetsUtilization)
	merge(&c.BalanceSimilarNodeGroups, patch.BalanceSimilarNodeGroups)
	merge(&c.ExpendablePodsPriorityCutoff, patch.ExpendablePodsPriorityCutoff)
	merge(&c.MaxGracefulTerminationSec, patch.MaxGracefulTerminationSec)
	// Scaleway's SDKs send these two words for "not set".
	if c.Estimator != nil && *c.Estimator == "unknown_estimator" {
		c.Estimator = nil
	}
	if c.Expander != nil && *c.Expander == "unknown_expander" {
		c.Expander = nil
	}
	if problem := c.problem(provider); problem != "" {
		return Config{}, refusal.Invalid.Errorf("%s", problem)
	}
	return c, nil
}

func merge[T any](setting **T, patch nullable.Nullable[T]) {
	if patch.IsNull() {
		*setting = nil
	} else if patch.IsSpecified() {
		*setting = new(patch.MustGet())
	}
}

// Expanders lists those that a provider's autoscaler can run. AWS and Azure have no pricing model, and the price expander exits there.
func Expanders(provider values.Provider) []string {
	expanders := []string{"random", "most_pods", "least_waste", "priority"}
	if provider == values.AWS || provider == values.Azure {
		return expanders
	}
	return append(expanders, "price")
}

func (c Config) problem(provider values.Provider) string {
	const duration = " must be a duration with its unit, such as 10m or 1h30m, and not negative."
	switch threshold := c.ScaleDownUtilizationThreshold; {
	case !isDuration(c.ScaleDownDelayAfterAdd):
		return "scaleDownDelayAfterAdd" + duration
	case !isDuration(c.ScaleDownUnneededTime):
		return "scaleDownUnneededTime" + duration
	// Scaleway keeps 32 bits of it.
	case threshold != nil && (float32(*threshold) <= 0 || float32(*threshold) >= 1):
		return "scaleDownUtilizationThreshold must be above 0 and below 1, such as 0.5."
	case c.Estimator != nil && *c.Estimator != "binpacking":
		return "estimator must be binpacking, which is the only one."
	case c.Expander != nil && !slices.Contains(Expanders(provider), *c.Expander):
		return "On " + string(provider) + ", expander must be one of " + strings.Join(Expanders(provider), ", ") + "."
	case !isWithin(c.ExpendablePodsPriorityCutoff, math.MinInt32, math.MaxInt32):
		return "expendablePodsPriorityCutoff must be from -2147483648 to 2147483647."
	case !isWithin(c.MaxGracefulTerminationSec, 0, math.MaxUint32):
		return "maxGracefulTerminationSec must be from 0 to 4294967295."
	}
	return ""
}

func isDuration(text *string) bool {
	if text == nil {
		return true
	}
	duration, err := time.ParseDuration(*text)
	return err == nil && duration >= 0 && len(*text) <= maxDurationLength
}

func isWithin(number *int64, least, most int64) bool {
	return number == nil || *number >= least && *number <= most
}
