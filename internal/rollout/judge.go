package rollout

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// judged returns a member that has had its turn, as a new sight of it leaves it. It does no I/O.
func (m Member) judged(seen sight, soak time.Duration, now time.Time) Member {
	if seen.failedRun > m.afterRun {
		m.FailedRun = seen.failedRun
		return m.in(Failed, fmt.Sprintf("Run %d failed.", seen.failedRun))
	}
	// What is seen in the middle of a run says nothing of how it will end.
	if seen.holdingRun > m.afterRun {
		if m.State == Applying {
			m.Note = fmt.Sprintf("Run %d has begun to apply it.", seen.holdingRun)
		}
		return m
	}
	if cause := m.fault(seen); cause != "" {
		return m.in(Failed, cause)
	}
	switch {
	case m.State == Done:
		return m
	case !seen.applied && seen.agentWaits != "" && seen.lookedAt.After(*m.TurnAt):
		return m.in(Applying, cmp.Or(seen.obstacle, seen.agentWaits))
	case !seen.applied:
		return m.in(Applying, cmp.Or(seen.obstacle, "Its agent will apply it."))
	case len(seen.unhealthy) > 0:
		return m.in(Applying, "It was not ready when it was last seen. Its agent or the status command has to look again.")
	}
	if m.ReadyAt == nil {
		m.ReadyAt = &now
	}
	switch end := m.ReadyAt.Add(soak); {
	case now.Before(end):
		return m.in(Soaking, "")
	case soak > 0 && seen.silent && seen.lookedAt.Before(end):
		return m.in(Soaking, "Its agent is silent. Bring that back, run the status command, or skip the cluster.")
	case soak > 0 && seen.watched && seen.lookedAt.Before(end):
		return m.in(Soaking, "Its agent has yet to report that it is still ready.")
	}
	return m.in(Done, "")
}

// fault says why a member halts its rollout although no run has failed, or returns "".
func (m Member) fault(seen sight) string {
	// One that was unhealthy all along may be waiting for this very change. After a retry, only a new look counts.
	isUnhealthy := len(seen.unhealthy) > 0 && (seen.applied || !m.Previous.Unhealthy) && seen.lookedAt.After(*m.TurnAt)
	switch {
	case !seen.given && m.State != Done:
		return "Its target release was changed by someone else."
	case seen.rolledBack:
		return "The change was rolled back there."
	case seen.byHand && m.State != Applying:
		return "Its release was changed by hand with Helm, so it may have lost the change."
	case isUnhealthy:
		return "It is unhealthy, in the " + strings.Join(seen.unhealthy, " and the ") + "."
	case m.State == Soaking && seen.unhealthyAt.After(*m.ReadyAt):
		return "It was unhealthy for a time during its soak."
	}
	return ""
}

func (m Member) in(state State, note string) Member {
	m.State, m.Note = state, note
	if state != Soaking && state != Done {
		m.ReadyAt = nil
	}
	return m
}
