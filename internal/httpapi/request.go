package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// maxBodyBytes is far above the texts at their limits, so that an oversized one gets its own finding.
const maxBodyBytes = 2 << 20

func readBody(r *http.Request) ([]byte, error) { return readUpTo(r, maxBodyBytes) }

func readUpTo(r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, errTooLarge(limit)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, limit))
	return body, readError(err)
}

func readError(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errTooLarge(tooLarge.Limit)
	} else if err != nil {
		return refusal.Malformed.Errorf("The request body could not be read whole.")
	}
	return nil
}

func errTooLarge(limit int64) error {
	return refusal.TooLarge.Errorf("The request body is over the limit of %d MiB.", limit>>20)
}

// decode reads a JSON object whatever the content type, since curl sends a wrong one unless it is told.
func decode[T any](r *http.Request) (T, error) { return decodeUpTo[T](r, maxBodyBytes) }

func decodeUpTo[T any](r *http.Request, limit int64) (decoded T, err error) {
	body, err := readUpTo(r, limit)
	if err != nil {
		return decoded, err
	}
	return decodeBody[T](body)
}

func decodeBody[T any](body []byte) (decoded T, err error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	// The decoder would put U+FFFD in the place of such bytes, and text has to come back as it was sent.
	if !utf8.Valid(body) {
		return decoded, refusal.Malformed.Errorf("The request body is not UTF-8 text. Save it as UTF-8 and send it again.")
	}
	if !bytes.HasPrefix(body, []byte("{")) {
		return decoded, refusal.Malformed.Errorf("The request body must be a JSON object.")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&decoded)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return decoded, refusal.Malformed.Errorf("%s cannot be a JSON %s.", mismatch.Field, mismatch.Value)
	} else if err != nil {
		return decoded, refusal.Malformed.Errorf("The request body is not the JSON that this route takes: %s.", strings.TrimPrefix(err.Error(), "json: "))
	}
	if decoder.InputOffset() < int64(len(body)) {
		return decoded, refusal.Malformed.Errorf("The request body has more after its JSON object.")
	}
	return decoded, nil
}

// switchIn reads a boolean parameter that keeps a change from being stored. ok is false if it is misspelt, repeated or
// no boolean, since a request that may have meant it must store nothing.
func switchIn(r *http.Request, parameter string) (on, ok bool) {
	for name, given := range r.URL.Query() {
		if !strings.EqualFold(withoutSeparators.Replace(name), parameter) {
			continue
		}
		var err error
		if on, err = strconv.ParseBool(given[0]); err != nil || name != parameter || len(given) > 1 {
			return false, false
		}
	}
	return on, true
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "")

// list reads one page, and converts its items.
func list[T, Item any](cursor *string, limit *int, read func(paging.Request) (paging.Page[T], error), convert func(T) Item) (any, error) {
	if limit != nil && (*limit < 1 || *limit > paging.MaxSize) {
		return nil, refusal.Malformed.Errorf("limit must be from 1 to %d. Pass nextCursor as cursor for the next page.", paging.MaxSize)
	}
	found, err := read(paging.Request{Cursor: valueOf(cursor), Limit: valueOf(limit)})
	page := struct {
		Items          []Item `json:"items"`
		NextCursor     string `json:"nextCursor,omitempty"`
		PreviousCursor string `json:"previousCursor,omitempty"`
		Total          *int   `json:"total,omitempty"`
	}{convertAll(found.Items, convert), found.NextCursor, found.PreviousCursor, found.Total}
	return page, err
}

// convertAll never returns nil, which JSON would show as null.
func convertAll[T, Item any](items []T, convert func(T) Item) []Item {
	converted := make([]Item, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// optional leaves a zero value out of a reply.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
