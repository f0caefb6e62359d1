package shell

import (
	"slices"
	"strings"
)

// MaxValueBytes caps what a variable may grow to, since X+=$X doubles with each line.
const MaxValueBytes = 64 << 10

// Value is what a variable holds, with the place in the script that each byte comes from.
type Value struct {
	pieces []piece
	size   int
	// Doubt is empty if the value is known. Otherwise it says why only a run can know it, as words that follow "it".
	Doubt string
	// TooLarge means that the value passed MaxValueBytes, or took too much work to build.
	TooLarge bool
	// mayBeEmpty marks a value whose own text allows for an empty result, as ${NAME:-} does.
	mayBeEmpty bool
}

// piece is a run of bytes that stand side by side in the script.
type piece struct {
	text   string
	offset int
	// outside marks bytes that are not in the script. They all have the offset of what brought them in.
	outside bool
}

// source returns the offset in the script of one of its bytes.
func (p piece) source(at int) int {
	if p.outside {
		return p.offset
	}
	return p.offset + at
}

// Literal returns a value that is the whole of its source.
func Literal(text string) Value { return Value{pieces: []piece{{text: text}}, size: len(text)} }

func fromOutside(text string, offset int) Value {
	return Value{pieces: []piece{{text, offset, true}}, size: len(text)}
}

func doubtful(why string) Value { return Value{Doubt: why} }

// Known reports whether bash is sure to give the variable exactly the bytes of String.
func (v Value) Known() bool { return v.Doubt == "" }

func (v Value) String() string {
	var text strings.Builder
	text.Grow(v.size)
	for _, piece := range v.pieces {
		text.WriteString(piece.text)
	}
	return text.String()
}

// Source returns the offset in the script of a byte of the value. Past the end, it is that of the last byte.
func (v Value) Source(at int) (offset int) {
	for _, piece := range v.pieces {
		if at < len(piece.text) {
			return piece.source(at)
		}
		at, offset = at-len(piece.text), piece.source(len(piece.text)-1)
	}
	return offset
}

func (v *Value) add(text string, offset int) {
	if text != "" {
		v.join(Value{pieces: []piece{{text: text, offset: offset}}, size: len(text)})
	}
}

// join appends in place, so a value that is still in use elsewhere must be passed, and not joined to.
func (v *Value) join(other Value) {
	switch {
	case !v.Known():
		v.TooLarge = v.TooLarge || other.TooLarge
	case !other.Known():
		*v = other
	case v.size+other.size > MaxValueBytes:
		*v = tooLarge()
	default:
		v.pieces, v.size = append(v.pieces, other.pieces...), v.size+other.size
	}
}

func tooLarge() Value { return Value{Doubt: "is too large", TooLarge: true} }

// slice returns the bytes from start up to end.
func (v Value) slice(start, end int) Value {
	if !v.Known() {
		return v
	}
	part := Value{pieces: slices.Grow([]piece(nil), len(v.pieces))}
	for _, whole := range v.pieces {
		if from, to := max(start, 0), min(end, len(whole.text)); from < to {
			part.pieces = append(part.pieces, piece{whole.text[from:to], whole.source(from), whole.outside})
			part.size += to - from
		}
		start, end = start-len(whole.text), end-len(whole.text)
	}
	return part
}
