package values

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Option is what a controller demands of one of its environment variables. A chart cannot tell that, so a profile does.
type Option struct {
	Variable string `json:"variable"`
	Charts   []Slot `json:"charts,omitempty"`
	// Path is the dotted path of the value that the chart fills the variable from, if it has one.
	Path     string `json:"path,omitempty"`
	Required bool   `json:"required,omitempty"`

	OneOf []string `json:"oneOf,omitempty"`
	// Pattern must match the whole value, and Wants says in words what it matches.
	Pattern string `json:"pattern,omitempty"`
	Wants   string `json:"wants,omitempty"`
	// MinDuration means that the value is one of Go's durations, and at least this one.
	MinDuration string `json:"minDuration,omitempty"`
}

// Unmet says what the controller wants in place of a value, or "" if it takes the value.
func (o Option) Unmet(value string) string {
	if len(o.OneOf) > 0 && !slices.Contains(o.OneOf, value) {
		return "one of " + strings.Join(o.OneOf, ", ")
	}
	if o.Pattern != "" {
		if matches, _ := regexp.MatchString("^(?:"+o.Pattern+")$", value); !matches { // It has been validated.
			return o.Wants
		}
	}
	if least, err := time.ParseDuration(o.MinDuration); err == nil {
		switch duration, err := time.ParseDuration(value); {
		case err != nil:
			return "a duration in ms, s, m or h, such as 90s"
		case duration < least:
			return "a duration of at least " + o.MinDuration
		}
	}
	return ""
}

func (o Option) validate() error {
	switch {
	case o.Variable == "" || len(o.Charts) == 0:
		return errors.New("needs a variable and charts")
	case (o.Pattern == "") != (o.Wants == ""):
		return errors.New("needs pattern and wants together")
	}
	if _, err := regexp.Compile(o.Pattern); err != nil {
		return fmt.Errorf("pattern: %w", err)
	}
	if _, err := time.ParseDuration(o.MinDuration); err != nil && o.MinDuration != "" {
		return fmt.Errorf("minDuration: %w", err)
	}
	return among("chart", Slots, o.Charts...)
}

// OptionsOf returns the options of the chart in a slot. Of two for one variable, the later counts.
func (p Profile) OptionsOf(slot Slot) (options []Option) {
	for _, option := range p.Options {
		if slices.Contains(option.Charts, slot) {
			option.Charts = nil
			options = append(slices.DeleteFunc(options, func(earlier Option) bool { return earlier.Variable == option.Variable }), option)
		}
	}
	return options
}
