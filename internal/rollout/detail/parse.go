package detail

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
)

// ParseID returns 0, which no rollout has, for what is not a number.
func ParseID(text string) int64 {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// ParseStatus reads the filter of a list of rollouts. "" stands for all.
func ParseStatus(text string) (rollout.Status, error) {
	if status := rollout.Status(text); status == "" || slices.Contains(rollout.Statuses, status) {
		return status, nil
	}
	return "", refusal.Malformed.Errorf("status must be running, paused, halted, succeeded or aborted.")
}

// ParseFilter reads the filter of a list of a rollout's clusters. People count stages from 1.
func ParseFilter(stage *int, state string) (filter rollout.MemberFilter, err error) {
	if stage != nil {
		if filter.Stage = new(*stage - 1); *stage < 1 {
			return filter, refusal.Malformed.Errorf("stage must be a stage's number, from 1.")
		}
	}
	if state != "" {
		if filter.States = []rollout.State{rollout.State(state)}; !slices.Contains(rollout.States, filter.States[0]) {
			return filter, refusal.Malformed.Errorf(
				"state must be waiting, applying, soaking, done, failed or skipped.")
		}
	}
	return filter, nil
}

// ParseStage reads the two parts of a stage that are text. Its number is for the message.
func ParseStage(number int, selector, soak string) (stage rollout.Stage, err error) {
	if stage.Selector, err = label.ParseSelector(selector); err != nil {
		return stage, refusal.Invalid.Errorf("Stage %d: %v", number, err)
	}
	if stage.Soak, err = time.ParseDuration(cmp.Or(strings.Join(strings.Fields(soak), ""), "0")); err != nil {
		return stage, refusal.Invalid.Errorf("The soak time of stage %d must be like 90s, 10m or 48h, and not %.40q.",
			number, soak)
	}
	return stage, nil
}

// SoakText writes a soak time as one would type it: 10m, where Go writes 10m0s.
func SoakText(soak time.Duration) string {
	return strings.Replace(strings.Replace(soak.String(), "m0s", "m", 1), "h0m", "h", 1)
}
