package web

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRefusalsAreRewordedAndTheUsersTextIsNot(t *testing.T) {
	t.Parallel()
	for message, wanted := range map[string]string{
		"expiresAt is in the past.":                   "Last day is in the past.",
		"On aws, region must start with a letter.":    "On aws, Region must start with a letter.",
		"charts.aws needs a repository and a name.":   "AWS chart needs a repository and a name.",
		"The caCertificate is damaged.":               "The CA certificate is damaged.",
		`It has no chart named "my storageClass x".`:  `It has no chart named "my storageClass x".`,
		"See https://example.com/imageSource for it.": "See https://example.com/imageSource for it.",
		"Cluster 1 exists, with another projectID. Change that with PATCH /clusters/1.": "Cluster 1 exists, " +
			"with another Project ID. Change that in its Settings.",
	} {
		assert.Equal(t, wanted, rewordRefusal(message))
	}
	assert.Equal(t, "storageClass is set by the installer. Use the Storage class setting.",
		reword("storageClass is set by the installer. Use the storageClass setting."))
}

// The messages of these packages go only to programs and terminals, or name Kubernetes' own fields.
var notForPages = []string{
	"apply", "fleetfile", "app", "cli", "httpapi", "manifest", "postgres", "protocol", "shellinstaller", "testtool", "e2e",
}

// The messages of these reach pages as findings or as a run's steps, and so have only their phrases reworded.
var phrasesOnly = []string{"check", "plan", "run", "runner", "connect"}

// notForPagesEither holds the start of single texts that are no message for a page.
var notForPagesEither = []string{
	"- cloudProvider, which the chart", // A comment in a values file.
}

// writtenInYAML holds the API's names that people also type, in an overlay's spec or a chart's values.
var writtenInYAML = []string{"priceAdjustment", "nodeAgent"}

var verb = regexp.MustCompile(`%[\d.\[\]]*[a-z]`)

func TestNoMessageReachesAPageInTheAPIsTerms(t *testing.T) {
	t.Parallel()
	specification, err := os.ReadFile("../../api/openapi.yaml")
	require.NoError(t, err)
	terms := []string{`\b(GET|POST|PUT|PATCH|DELETE) /`, `/api/v1`, `[?&]\w+=`}
	fieldOrParameter := regexp.MustCompile(`(?m)^ {8}([a-z]+[A-Z]\w*):|name: ([a-z]+[A-Z]\w*)`)
	for _, match := range fieldOrParameter.FindAllStringSubmatch(string(specification), -1) {
		if name := match[1] + match[2]; !slices.Contains(writtenInYAML, name) {
			terms = append(terms, `(^|[\s(])`+name+`\b`)
		}
	}
	apiTerm := regexp.MustCompile(strings.Join(terms, "|"))
	for _, known := range []string{"use GET /releases", "add ?force=true", "the onDrift field", "since baseRevision."} {
		require.Regexp(t, apiTerm, known)
	}

	for file, messages := range sentences(t) {
		pkg, _, _ := strings.Cut(file, "/")
		if slices.Contains(notForPages, pkg) || file == "web/wording.go" {
			continue
		}
		for _, message := range messages {
			message = verb.ReplaceAllString(message, "x")
			starts := func(start string) bool { return strings.HasPrefix(message, start) }
			if slices.ContainsFunc(notForPagesEither, starts) {
				continue
			}
			shown := rewordRefusal(message)
			if slices.Contains(phrasesOnly, pkg) {
				shown = reword(message)
			}
			assert.Empty(t, apiTerm.FindString(shown), "%s: a page would say %q. Reword it in wording.go.", file, shown)
		}
	}
}

// sentences returns the strings of three words or more in each source file under internal.
func sentences(t *testing.T) map[string][]string {
	t.Helper()
	found := map[string][]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(".."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || strings.HasSuffix(path, "test")) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", path), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			text, isText := constantText(node)
			if isText && len(strings.Fields(text)) >= 3 {
				found[path] = append(found[path], text)
			}
			return !isText
		})
		return nil
	}))
	return found
}

// constantText reads a string literal, or several that are joined with +.
func constantText(node ast.Node) (string, bool) {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(node.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, isLeft := constantText(node.X)
		right, isRight := constantText(node.Y)
		return left + right, isLeft && isRight
	}
	return "", false
}
