package web

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

// topic is a condition, or another state that the overview explains. It is also its note's anchor.
type topic string

const (
	topicNeverConnected topic = "never-connected"
	topicUnknown        topic = "unknown"
	topicNotInstalled   topic = "not-installed"
	topicIncomplete     topic = "incomplete"
	topicAdoptable      topic = "adoptable"
	topicExternal       topic = "external"
	topicHeld           topic = "held"
	topicAgentWaits     topic = "agent-waits"
)

// topicOrder puts first what should be dealt with first.
var topicOrder = []topic{
	topic(fleet.Failed), topic(fleet.Unhealthy), topic(fleet.Silent), topicAgentWaits, topicIncomplete, topicAdoptable,
	topic(fleet.Drifted), topicHeld, topic(fleet.Ahead), topic(fleet.Behind), topic(fleet.Pending),
	topicNeverConnected, topicUnknown, topicNotInstalled, topicExternal,
}

func (t topic) rank() int { return slices.Index(topicOrder, t) }

// Words returns the topic as its tag reads.
func (t topic) Words() string { return strings.ReplaceAll(string(t), "-", " ") }

// note is one thing that the overview says, with one next step for all of its causes.
type note struct {
	Topic topic
	// Anchored holds for the first note of a topic.
	Anchored bool
	Causes   []cause
	Next     nextStep
}

type cause struct {
	Text string
	// Run is the run that the text names, if it is still kept.
	Run   *run.Run
	Drift []plan.Drift
}

// nextStep is what to do about a note. Do completes the sentence "Ask an operator to ...".
type nextStep struct {
	Do    string
	Needs auth.Permission
	// Act is where it is done, and Read is where someone who may not do it can learn more.
	Act, Read pageLink
}

func forOperator(do string, act, read pageLink) nextStep {
	return nextStep{do, auth.Operate, act, read}
}

// advice is a next step as it is put to one person.
type advice struct {
	Text string
	Link pageLink
}

// For tells an actor to take the step, or whom to ask.
func (n nextStep) For(actor auth.Actor) advice {
	switch {
	case actor.Can(n.Needs):
		return advice{strings.ToUpper(n.Do[:1]) + n.Do[1:], n.Act}
	case n.Needs == auth.Administer:
		return advice{"Ask an admin to " + n.Do, n.Read}
	default:
		return advice{"Ask an operator to " + n.Do, n.Read}
	}
}

type pageLink struct{ Text, Path string }

var releasesLink = pageLink{"See the releases", "/releases"}
