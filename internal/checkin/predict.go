package checkin

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// WhyNoUpgrade says why no agent would apply a new target to a cluster, or returns "" if one would.
func WhyNoUpgrade(agent cluster.Agent, desired plan.Desired) string {
	if why := whyIdle(agent); why != "" || desired.AutoUpgrade || desired.AutoApply {
		return why
	}
	return "Its settings let the agent apply no new target."
}

// WhyNoApply says why no agent would apply an edit of a cluster's values, or returns "" if one would.
func WhyNoApply(agent cluster.Agent, of cluster.Cluster, desired plan.Desired) string {
	if why := whyIdle(agent); why != "" {
		return why
	}
	if !desired.AutoApply {
		return "Its settings let the agent apply no edit."
	}
	s := situationOf(of, desired, agent)
	for _, each := range desired.Components {
		if _, installed := of.Installed[each.Name]; installed && each.Target != nil {
			if why := s.againstSettings(each); why != "" {
				return why
			}
		}
	}
	return ""
}

func whyIdle(agent cluster.Agent) string {
	switch {
	case !agent.Exists():
		return "It has no agent."
	case agent.Silent:
		return "Its agent is silent."
	case !agent.CanApply:
		return "Its agent may only read."
	}
	return ""
}
