package web

import (
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// ofAgent explains what keeps the cluster's agent from its work. What a silent one last waited for may be out of date.
func (a advisor) ofAgent() (about topic, causes []string, next nextStep) {
	agent, section := a.cluster.Agent, pageLink{"See the agent", a.path + "#agent"}
	switch {
	case agent.Silent:
		return topic(fleet.Silent),
			[]string{fmt.Sprintf("The agent has missed three reports, which it is to send every %s.", agent.Interval)},
			forOperator("read the log of the agent's pod, or forget the agent if it was removed", section, section)
	case agent.Problem != "":
		return topicAgentWaits, []string{"The agent cannot look at the cluster: " + agent.Problem},
			forOperator("check the agent's rights, and read the log of its pod", section, section)
	}
	for _, each := range agent.Waiting {
		causes = append(causes, reword(each))
	}
	return topicAgentWaits, causes,
		forOperator("do as this says, or run the upgrade command", a.command(plan.Upgrade, "upgrade"), a.history())
}

// unlessAgentWill replaces the advice to upgrade by hand, if the agent is allowed to and nothing is in its way.
func (a advisor) unlessAgentWill(allowed bool, next nextStep) nextStep {
	agent := a.cluster.Agent
	if !allowed || !agent.CanApply || agent.Silent || agent.Problem != "" || len(agent.Waiting) > 0 {
		return next
	}
	return nextStep{Do: "wait for the agent, which applies it", Needs: auth.Read, Act: a.history()}
}

// AgentApplies reports whether a save for the cluster is applied with no command.
func (v *visit) AgentApplies() bool {
	return v.Cluster.Agent.CanApply && v.Cluster.Settings.AllowsAutoApply()
}

// CanRetry reports whether anything is kept from the cluster's agent that a retry would give it again.
func (v *visit) CanRetry() bool {
	return v.CanOperate() && slices.ContainsFunc(v.Cluster.Components, func(status fleet.Status) bool {
		return status.Held || status.Attempt.Run != 0 || status.Drifted() && !status.Repairs.Due(status.Seen.Drift)
	})
}

func retryCluster(v *visit) error {
	if err := v.Clusters.Retry(v.ctx, v.Actor, v.Cluster.ID); err != nil {
		return err
	}
	return v.redirect(v.ClusterPath())
}

func forgetAgent(v *visit) error {
	if err := v.Clusters.ForgetAgent(v.ctx, v.Actor, v.Cluster.ID); err != nil {
		return err
	}
	return v.redirect(v.ClusterPath())
}
