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
	// Total asks a list that can count its items to do so.
	Total bool
}

// Page is a part of a list. NextCursor is empty on the last.
type Page[T any] struct {
	Items      []T
	NextCursor string
	// PreviousCursor is empty on the first page, and in a list that pages one way only.
	PreviousCursor string
	// Total is the number of items on all pages. It is nil unless the request asked for it.
	Total *int
}

// Size is the most items that the page may hold.
func (r Request) Size() int {
	if r.Limit <= 0 {
		return defaultSize
	}
	return min(r.Limit, MaxSize)
}

// Rows is how many rows to read: one more than the page holds, to learn whether another follows.
func (r Request) Rows() int32 { return int32(r.Size() + 1) }

// Gather returns the rows for Of where only Go can tell which to keep. read returns up to Rows() rows after a key.
func Gather[R, K any](r Request, after K, read func(K) ([]R, error), key func(R) K, keep func(R) (bool, error),
) (kept []R, err error) {
	for {
		rows, err := read(after)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if keeps, err := keep(row); err != nil {
				return nil, err
			} else if keeps {
				kept = append(kept, row)
			}
			after = key(row)
		}
		if len(rows) < int(r.Rows()) || len(kept) >= int(r.Rows()) {
			return kept, nil
		}
	}
}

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

// CursorAfter returns the cursor for which Start returns the key.
func CursorAfter[K any](key K) (string, error) {
	text, err := json.Marshal(key)
	if err != nil {
		return "", fmt.Errorf("encode a cursor: %w", err)
	}
	return base64.RawURLEncoding.EncodeToString(text), nil
}

// Of makes the page from rows that were read with Rows as their limit.
func Of[R, K, T any](r Request, rows []R, key func(R) K, item func(R) (T, error)) (Page[T], error) {
	var result Page[T]
	if len(rows) > r.Size() {
		rows = rows[:r.Size()]
		var err error
		if result.NextCursor, err = CursorAfter(key(rows[len(rows)-1])); err != nil {
			return result, err
		}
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
