package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// toggle is a boolean flag whose default depends on other settings. An empty variable leaves it unset.
type toggle struct{ value *bool }

// IsBool lets the flag stand alone, as --samples.
func (toggle) IsBool() bool { return true }

// Decode reads the flag's value or the variable's.
func (t *toggle) Decode(ctx *kong.DecodeContext) error {
	text := "true"
	if ctx.Scan.Peek().Type == kong.FlagValueToken {
		text = strings.TrimSpace(fmt.Sprint(ctx.Scan.Pop().Value))
	}
	if text == "" {
		return nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return fmt.Errorf("must be true or false, not %q", text)
	}
	t.value = &value
	return nil
}

func (t toggle) or(otherwise bool) bool {
	if t.value == nil {
		return otherwise
	}
	return *t.value
}
