// Package paging cuts lists into pages by key, so that a late page costs no more than the first.
package paging

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const defaultSize = 50

// MaxSize is the most that a page holds.
const MaxSize = 1000

// ErrBadCursor is the refusal of a cursor that names no place in the list.
var ErrBadCursor = refusal.Malformed.Errorf("cursor is not one that this list returned. Pass nextCursor unchanged, or leave it out.")

// Request asks for one page. Its zero value is the first page at the usual size.
type Request struct {
	Cursor string
	Limit  int
}

// Page is a part of a list. NextCursor is empty on the last.
type Page[T any] struct {
	Items      []T
	NextCursor string
}

func (r Request) size() int {
	if r.Limit <= 0 {
		return defaultSize
	}
	return min(r.Limit, MaxSize)
}

// Rows is how many rows to read: one more than the page holds, to learn whether another follows.
func (r Request) Rows() int32 { return int32(r.size() + 1) }

// Start returns the key of the previous page's last item, or first if there was no such page.
func Start[K any](r Request, first K) (K, error) {
	if r.Cursor == "" {
		return first, nil
	}
	var key K
	text, err := base64.RawURLEncoding.DecodeString(r.Cursor)
	// Postgres cannot compare text that holds a NUL, and no real key has one.
	if err != nil || json.Unmarshal(text, &key) != nil || bytes.Contains(text, []byte(`\u0000`)) {
		return key, ErrBadCursor
	}
	return key, nil
}

// Of makes the page from rows that were read with Rows as their limit.
func Of[R, K, T any](r Request, rows []R, key func(R) K, item func(R) (T, error)) (Page[T], error) {
	var result Page[T]
	if len(rows) > r.size() {
		rows = rows[:r.size()]
		text, err := json.Marshal(key(rows[len(rows)-1]))
		if err != nil {
			return result, fmt.Errorf("encode a cursor: %w", err)
		}
		result.NextCursor = base64.RawURLEncoding.EncodeToString(text)
	}
	for _, row := range rows {
		converted, err := item(row)
		if err != nil {
			return Page[T]{}, err
		}
		result.Items = append(result.Items, converted)
	}
	return result, nil
}
