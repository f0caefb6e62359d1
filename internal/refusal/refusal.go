// Package refusal carries the errors that are the caller's to fix, from wherever they arise to a front end.
// Their messages are shown to users: each gives the cause and, where there is one, the fix.
package refusal

import (
	"errors"
	"fmt"
	"time"
)

// Kind says why a request was refused.
type Kind int

// The kinds of refusal. Any other error is a fault of the console.
const (
	Malformed Kind = iota + 1
	Unauthenticated
	Forbidden
	NotFound
	Conflict
	TooLarge
	Invalid
	Busy
	Unsupported
)

// Error is a refusal.
type Error struct {
	Kind    Kind
	Message string
	// RetryAfter is how long a caller who is told Busy should wait, if that is known.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Errorf returns a refusal of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// BusyFor returns a refusal of kind Busy that lasts for a known time.
func BusyFor(wait time.Duration, format string, args ...any) error {
	return &Error{Kind: Busy, Message: fmt.Sprintf(format, args...), RetryAfter: wait}
}

// Is reports whether err is a refusal of this kind.
func (k Kind) Is(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Kind == k
}
