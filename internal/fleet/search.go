package fleet

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
)

// sampleSize is how many clusters have to share a word for it to count as common. IDs are hashes, so the first few
// are a fair sample.
const sampleSize = 8

var (
	escapeLike = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
	word       = regexp.MustCompile(`[[:alnum:]]+`)
)

// searchPattern returns a LIKE pattern that every match of a search fits, for the index. It leaves out the words that
// nearly all clusters have: those rule out none, and the index would read an entry of each cluster for them.
func (f *Fleet) searchPattern(ctx context.Context, search string) (string, error) {
	if search == "" {
		return "", nil
	}
	query := "SELECT " + postgres.SearchedText + " FROM cluster ORDER BY id LIMIT $1"
	rows, _ := f.db.Pool.Query(ctx, query, sampleSize) // CollectRows returns the error.
	sample, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return "", fmt.Errorf("sample the clusters: %w", err)
	}
	return patternWithout(search, sample), nil
}

func patternWithout(search string, sample []string) string {
	words := make([][]string, len(sample))
	for i, text := range sample {
		words[i] = word.FindAllString(text, -1)
	}
	return "%" + word.ReplaceAllStringFunc(escapeLike.Replace(search), func(found string) string {
		if slices.ContainsFunc(words, func(own []string) bool { return !slices.Contains(own, strings.ToLower(found)) }) {
			return found
		}
		return "%"
	}) + "%"
}

// searchable replaces NUL and invalid UTF-8, which Postgres refuses and no name holds.
func searchable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(strings.TrimSpace(text), "\x00", "\uFFFD"), "\uFFFD")
}
