package overlay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// FieldError is a refusal that knows its field, so that a reader of files can give the line.
type FieldError struct {
	// Path leads from the top of the document, as in spec.requirements[0].key.
	Path string
	// InKey says that the field's name is wrong, and not its value.
	InKey bool
	Cause error
}

func (e *FieldError) Error() string { return e.Cause.Error() }
func (e *FieldError) Unwrap() error { return e.Cause }

// under places an error at a path. One that has a place already gets the path put before its own.
func under(path string, err error) error {
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{Path: path + "." + inner.Path, InKey: inner.InKey, Cause: inner.Cause}
	}
	return &FieldError{Path: path, Cause: err}
}

// pathAt returns the path of the value at which a decoder stopped. Its error names the field, but no item of a list.
func pathAt(text []byte, offset int64) string {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var find func(path string) (string, bool)
	find = func(path string) (string, bool) {
		token, err := decoder.Token()
		if err != nil || decoder.InputOffset() >= offset {
			return path, true
		}
		if _, opens := token.(json.Delim); !opens {
			return "", false
		}
		for i := 0; decoder.More(); i++ {
			step := fmt.Sprintf("[%d]", i)
			if token == json.Delim('{') {
				key, _ := decoder.Token()
				step = fmt.Sprintf(".%v", key)
			}
			if found, ok := find(path + step); ok {
				return found, true
			}
		}
		_, _ = decoder.Token() // The closing bracket.
		return "", false
	}
	path, _ := find("")
	return strings.TrimPrefix(path, ".")
}
