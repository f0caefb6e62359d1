package paging

import (
	"slices"
	"strings"
)

// backMark starts the cursor of a previous page. It is not base64, so a list that pages one way refuses it.
const backMark = "."

// Place is where a page starts, in a list that pages both ways.
type Place[K any] struct {
	// Key is that of the item next to the page. It is nil for the first page.
	Key *K
	// Backward means that the page lies before Key, so that its rows are read in reverse.
	Backward bool
}

// PlaceOf decodes the request's cursor.
func PlaceOf[K any](r Request) (Place[K], error) {
	if r.Cursor == "" {
		return Place[K]{}, nil
	}
	cursor, backward := strings.CutPrefix(r.Cursor, backMark)
	key, err := Start[*K](Request{Cursor: cursor}, nil)
	if err != nil || key == nil {
		return Place[K]{}, ErrBadCursor
	}
	return Place[K]{Key: key, Backward: backward}, nil
}

// From is Of for rows that were read from a place, in its direction.
func From[R, K, T any](place Place[K], r Request, rows []R, key func(R) K, item func(R) (T, error)) (Page[T], error) {
	hasPrevious, hasNext := place.Key != nil, len(rows) > r.Size()
	rows = rows[:min(len(rows), r.Size())]
	if place.Backward {
		slices.Reverse(rows)
		hasPrevious, hasNext = hasNext, hasPrevious
	}
	// A page whose items have gone since the cursor was made still leads back.
	first, last := place.Key, place.Key
	if len(rows) > 0 {
		first, last = new(key(rows[0])), new(key(rows[len(rows)-1]))
	}
	page, err := Of(r, rows, key, item)
	if err == nil && hasPrevious {
		page.PreviousCursor, err = CursorAfter(first)
		page.PreviousCursor = backMark + page.PreviousCursor
	}
	if err == nil && hasNext {
		page.NextCursor, err = CursorAfter(last)
	}
	return page, err
}
