package helmchart

import (
	"context"
	"fmt"
	"reflect"
)

// The limits of one render. Go's templates cannot be stopped from outside, so each loop, definition and
// action of a chart gets a call to a meter, which fails once a limit is passed or the caller has left.
const (
	maxSteps       = 250_000
	maxOutputBytes = 16 << 20
	// maxGenerated bounds what a chart may make from a number in the values, as with "until .Values.replicas".
	maxGenerated = 10_000
)

// LimitError means that a render was stopped at one of its limits.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// ErrTooLong is the limit on loops. Helm may well finish such a render, unlike one past the other limits.
var ErrTooLong = LimitError(fmt.Sprintf("the chart's loops would take more than %d turns", maxSteps))

var (
	errTooMany  = LimitError(fmt.Sprintf("the chart would make more than %d of something from a number in the values", maxGenerated))
	errTooLarge = LimitError(fmt.Sprintf("the chart would write more than %d MiB", maxOutputBytes>>20))
)

// meter holds one render to its limits.
type meter struct {
	ctx           context.Context
	steps, output int
	// stopped is why the render was stopped. Helm keeps only the text of a template's error.
	stopped error
}

func (m *meter) stop(cause error) error {
	if m.stopped == nil {
		m.stopped = cause
	}
	return m.stopped
}

// step counts one turn of a loop or one call of a definition, which writes some bytes of the template's own text.
func (m *meter) step(bytes int) (string, error) {
	if m.steps++; m.steps > maxSteps {
		return "", m.stop(ErrTooLong)
	}
	return "", m.write(bytes)
}

func (m *meter) write(bytes int) error {
	if m.output += bytes; m.output > maxOutputBytes {
		return m.stop(errTooLarge)
	}
	return m.stop(m.ctx.Err())
}

// printed counts a value that is written out.
func (m *meter) printed(value any) (any, error) { return value, m.write(sizeOf(value)) }

// assigned bounds a variable, which a loop could double at each turn.
func (m *meter) assigned(value any) (any, error) {
	if sizeOf(value) > maxOutputBytes {
		return nil, m.stop(errTooLarge)
	}
	return value, nil
}

func sizeOf(value any) int {
	const itemBytes = 16
	switch value := reflect.ValueOf(value); value.Kind() {
	case reflect.String:
		return value.Len()
	case reflect.Slice, reflect.Map:
		return itemBytes * value.Len()
	default:
		return 0
	}
}

// afford is for a function that is about to make a number of items, and a number of bytes in all.
func (m *meter) afford(items, bytes int) error {
	switch {
	case items > maxGenerated || items < -maxGenerated:
		return m.stop(errTooMany)
	case bytes > maxOutputBytes:
		return m.stop(errTooLarge)
	}
	return m.stop(m.ctx.Err())
}
