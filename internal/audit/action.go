package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Action names a kind of change. What stands before its dot is its family.
type Action string

// The changes that are recorded. Each needs a line in phrases.
const (
	ClusterAdd        Action = "cluster.add"
	ClusterChange     Action = "cluster.change"
	ClusterDelete     Action = "cluster.delete"
	ClusterAdopt      Action = "cluster.adopt"
	ClusterBind       Action = "cluster.bind"
	ClusterUnbind     Action = "cluster.unbind"
	ClusterRetry      Action = "cluster.retry"
	AgentForget       Action = "agent.forget"
	ConfigurationSave Action = "configuration.save"
	SettingsSave      Action = "settings.save"
	SettingsRestore   Action = "settings.restore"
	ValueSetSave      Action = "value-set.save"
	ValueSetRestore   Action = "value-set.restore"
	ValueSetDelete    Action = "value-set.delete"
	ReleasePublish    Action = "release.publish"
	ReleasePromote    Action = "release.promote"
	ReleaseWithdraw   Action = "release.withdraw"
	ReleaseReinstate  Action = "release.reinstate"
	KeyCreate         Action = "key.create"
	KeyRevoke         Action = "key.revoke"
	WebhookCreate     Action = "webhook.create"
	WebhookDelete     Action = "webhook.delete"
	WebhookTest       Action = "webhook.test"
	LoginStart        Action = "login.start"
	LoginEnd          Action = "login.end"
	SigningKeyRotate  Action = "signing-key.rotate"
	RolloutStart      Action = "rollout.start"
	RolloutPause      Action = "rollout.pause"
	RolloutResume     Action = "rollout.resume"
	RolloutSkip       Action = "rollout.skip"
	RolloutHalt       Action = "rollout.halt"
	RolloutAbort      Action = "rollout.abort"
	RolloutSucceed    Action = "rollout.succeed"
	RunStart          Action = "run.start"
	RunApply          Action = "run.apply"
	RunFinish         Action = "run.finish"

	ApprovalRuleSave   Action = "approval-rule.save"
	ApprovalRuleDelete Action = "approval-rule.delete"
	ProposalOpen       Action = "proposal.open"
	ProposalApprove    Action = "proposal.approve"
	ProposalReject     Action = "proposal.reject"
)

// phrases has every action, with the start of a sentence that an event's detail completes.
var phrases = map[Action]string{
	ClusterAdd:         "Added cluster",
	ClusterChange:      "Changed the record:",
	ClusterDelete:      "Deleted cluster",
	ClusterAdopt:       "Adopted a Helm release in",
	ClusterBind:        "Bound the record to",
	ClusterUnbind:      "Unbound the record from",
	ClusterRetry:       "Allowed a failed change to be tried again",
	AgentForget:        "Forgot the agent",
	ConfigurationSave:  "Saved Terraform's configuration of",
	SettingsSave:       "Saved the settings as",
	SettingsRestore:    "Restored the settings as",
	ValueSetSave:       "Saved value set",
	ValueSetRestore:    "Restored value set",
	ValueSetDelete:     "Deleted value set",
	ReleasePublish:     "Published release",
	ReleasePromote:     "Changed the channel of release",
	ReleaseWithdraw:    "Withdrew release",
	ReleaseReinstate:   "Reinstated release",
	KeyCreate:          "Made",
	KeyRevoke:          "Revoked",
	WebhookCreate:      "Added",
	WebhookDelete:      "Deleted",
	WebhookTest:        "Tested",
	LoginStart:         "Signed in",
	LoginEnd:           "Signed out",
	SigningKeyRotate:   "Began to sign commands with",
	RolloutStart:       "Started",
	RolloutPause:       "Paused",
	RolloutResume:      "Resumed",
	RolloutSkip:        "Skipped a cluster in",
	RolloutHalt:        "Halted",
	RolloutAbort:       "Aborted",
	RolloutSucceed:     "Finished",
	RunStart:           "Started",
	RunApply:           "Changed the cluster in",
	RunFinish:          "Finished",
	ApprovalRuleSave:   "Saved approval rule",
	ApprovalRuleDelete: "Deleted approval rule",
	ProposalOpen:       "Opened",
	ProposalApprove:    "Approved",
	ProposalReject:     "Rejected",
}

// Family returns what the action is about, such as "settings".
func (a Action) Family() string {
	family, _, _ := strings.Cut(string(a), ".")
	return family
}

// Families lists the families of actions, in order.
func Families() []string {
	var families []string
	for action := range phrases {
		families = append(families, action.Family())
	}
	slices.Sort(families)
	return slices.Compact(families)
}

// ActionsIn lists the actions of a family, in order.
func ActionsIn(family string) []Action {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(phrases)), func(a Action) bool { return a.Family() != family })
}

// actionsNamed returns the actions that a filter means: the one with that name, or those of that family.
func actionsNamed(name string) ([]string, error) {
	wanted := Action(strings.ToLower(name))
	if _, known := phrases[wanted]; known {
		return []string{string(wanted)}, nil
	}
	var actions []string
	for _, action := range ActionsIn(wanted.Family()) {
		actions = append(actions, string(action))
	}
	if len(actions) == 0 {
		return nil, refusal.Malformed.Errorf(
			"There is no action %.60q. Name one, such as settings.save, or a family: %s.",
			name, strings.Join(Families(), ", "))
	}
	if string(wanted) != wanted.Family() {
		return nil, refusal.Malformed.Errorf("There is no action %.60q. Its family has %s.",
			name, strings.Join(actions, ", "))
	}
	return actions, nil
}
