package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings of a chart that was published in the wrong way.
const (
	WrongSlot    check.Code = "wrong-slot"
	WrongProfile check.Code = "wrong-profile"
)

// cloudWords are the words by which a chart's name or API groups show their cloud.
var cloudWords = map[string]values.Provider{
	"aws": values.AWS, "eks": values.AWS,
	"azure": values.Azure, "aks": values.Azure,
	"gcp": values.GCP, "gke": values.GCP,
}

// Misfits warns of a chart that plainly belongs in another slot, or under another profile.
func (c Chart) Misfits(slot values.Slot) (findings []check.Finding) {
	warn := func(code check.Code, format string, args ...any) {
		message := fmt.Sprintf("charts.%s: Chart %s %s ", slot, c.Name, c.Version) + fmt.Sprintf(format, args...)
		findings = append(findings, check.Finding{Code: code, Severity: check.Warning, Message: message})
	}
	nodes, workloads := c.nodeAutoscalerSign(), c.workloadAutoscalerSign()
	cloud, cloudSign := c.cloud()
	switch isForNodes := slot != values.WASlot; {
	case !isForNodes && nodes != "" && workloads == "":
		warn(WrongSlot, "looks like a Node Autoscaler, by %s. Publish it as its cloud's chart.", nodes)
	case isForNodes && workloads != "" && nodes == "":
		warn(WrongSlot, "looks like a Workload Autoscaler, by %s. Publish it as that chart.", workloads)
	case isForNodes && cloud != "" && values.Slot(cloud) != slot:
		warn(WrongSlot, "looks like one for %s, by %s. Publish it as that cloud's chart.", cloud, cloudSign)
	}
	if c.Name == KarpenterChart && c.Profile == values.DefaultProfile && slot != values.WASlot {
		harm := "clears the node affinity that keeps Karpenter off its own nodes"
		if slot == values.Slot(values.GCP) {
			harm = "does not check the settings that Karpenter needs in order to start"
		}
		warn(WrongProfile, "has the profile %s, which %s. Publish it with the profile %s.",
			c.Profile, harm, KarpenterProfile)
	}
	return findings
}

func (c Chart) nodeAutoscalerSign() string {
	return c.sign([]string{"NodePool", "NodeClaim"}, KarpenterChart, "-optimizer")
}

func (c Chart) workloadAutoscalerSign() string {
	return c.sign([]string{"AutoscalingPolicy"}, "workload-autoscaler")
}

// sign names a CRD of one of the kinds, or else the chart's name if it has one of the endings. It is "" for neither.
func (c Chart) sign(kinds []string, endings ...string) string {
	for _, crd := range c.CRDs {
		if slices.Contains(kinds, crd.Kind) {
			return "its CRD " + crd.Name
		}
	}
	if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(c.Name, ending) }) {
		return "its name"
	}
	return ""
}

// cloud returns the one cloud that the chart's CRDs point to or, if they point to none, its name.
func (c Chart) cloud() (cloud values.Provider, sign string) {
	for _, crd := range c.CRDs {
		switch named := cloudIn(crd.Group, "."); {
		case named == "":
		case cloud != "" && named != cloud:
			return "", ""
		default:
			cloud, sign = named, "its CRD "+crd.Name
		}
	}
	if cloud == "" {
		return cloudIn(c.Name, "-"), "its name"
	}
	return cloud, sign
}

func cloudIn(name, separator string) values.Provider {
	for word := range strings.SplitSeq(name, separator) {
		if cloud, ok := cloudWords[word]; ok {
			return cloud
		}
	}
	return ""
}
