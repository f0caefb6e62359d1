package overlay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

func document(name, fields string) string {
	return fmt.Sprintf("apiVersion: karpenter.sh/v1alpha1\nkind: NodeOverlay\nmetadata:\n  name: %s\nspec: {requirements: [], %s}\n", name, fields)
}

func TestImportReadsWhatToolsAndPeopleWrite(t *testing.T) {
	t.Parallel()
	two := document("a", `price: "1"`) + "---\n" + document("b", "weight: 2")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(two)
	require.NoError(t, err)
	for name, manifest := range map[string]string{
		"documents":       two,
		"Windows":         "\uFEFF" + strings.ReplaceAll(two, "\n", "\r\n"),
		"UTF-16":          wide,
		"no last newline": strings.TrimSpace(two),
		"empty documents": "# Ours.\n---\n---\n" + two + "--- # The end.\n",
		"signs":           "# R&D & Q&A & more " + strings.Repeat("*", 5000) + "\n" + two,
		"kubectl's list": `
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- kind: NodeOverlay
  metadata: {name: a, generation: 3, annotations: {note: kept elsewhere}}
  spec: {requirements: [], price: "1"}
  status: {conditions: [{type: Ready, status: "True"}]}
- {kind: NodeOverlay, metadata: {name: b}, spec: {requirements: [], weight: 2}}`,
		"anchors": `
kind: List
items:
- {kind: &kind NodeOverlay, metadata: &meta {name: a}, spec: {requirements: &all [], price: &price "1"}}
- {kind: *kind, metadata: {name: b}, spec: {requirements: *all, weight: 2}}`,
	} {
		set, err := overlay.Import([]byte(manifest))
		require.NoError(t, err, name)
		require.Equal(t, overlay.Set{"a": specOf(t, `price: "1"`), "b": specOf(t, "weight: 2")}, set, name)
	}
}

// multiplied repeats a text ten times over at each level.
func multiplied(text string, levels int) string {
	yaml := "l0: &l0 " + text + "\n"
	for level := range levels {
		yaml += fmt.Sprintf("l%d: &l%[1]d [%s]\n", level+1, strings.Repeat(fmt.Sprintf("*l%d,", level), 10))
	}
	return yaml
}

func TestImportRefusals(t *testing.T) {
	t.Parallel()
	one := document("a", "")
	for i, c := range []struct{ manifest, want string }{
		{"# Nothing.\n", "holds no NodeOverlay"},
		{"kind: List\nitems: []", "holds no NodeOverlay"},
		{one + "---\n" + one, `two NodeOverlays named "a"`},
		{one + one, "already set"},
		{one + "---\nkind: NodePool\nmetadata: {name: b}", `kind "NodePool"`},
		{one + "---\na: [", "Document 2"},
		{one + "...\n" + document("b", ""), "not valid"},
		{"just words", "not a Kubernetes object"},
		{"kind: NodeOverlay\nmetadata: {name: a}", "spec is needed"},
		{document("a", "price: 1"), "NodeOverlay a: spec.price"},
		{one + "weight: 10\n", "NodeOverlay a: weight is outside spec"},
		{one + "status: {weight: 10}\n", "NodeOverlay a: status.weight is outside spec"},
		{one + "items: []\n", "items is not a field"},
		{strings.Replace(one, "name: a", "name: a\n  weight: 10", 1), "NodeOverlay a: metadata.weight is outside spec"},
		{strings.Replace(one, "\nspec", "\n  spec", 1), "metadata.spec is not a field"},
		{strings.Replace(one, "spec", "Spec", 1), "Spec is not a field. Did you mean spec?"},
		{strings.Replace(one, "name: a", "name: 1", 1), "Document 1 of the manifest needs metadata.name"},
		{"requirements: []", "has no kind"},
		{"kind: List\nitems:\n- {kind: NodeOverlay, metadata: {name: a}, spec: {requirements: []}, weight: 10}", "weight is outside spec"},
		{"kind: List\nitems: []\nweight: 10", "weight is outside spec"},
		{"kind: List\nitems: {kind: NodeOverlay}", "items must be a list"},
		{one + strings.Repeat("#", overlay.MaxBytes), "over the limit"},
		{one + multiplied("a", 12), "aliases expanded"},
		{one + multiplied(strings.Repeat("a", 100_000), 2), "aliases expanded"},
		{one + "loop: &loop [*loop]", "aliases expanded"},
		{strings.Repeat("---\nkind: List\nmetadata:\n "+strings.ReplaceAll(multiplied(strings.Repeat("a", 1000), 2), "\n", "\n ")+"\n", 10), "aliases expanded"},
	} {
		_, err := overlay.Import([]byte(c.manifest))
		require.ErrorContains(t, err, c.want, "case %d", i)
	}
}

func TestASecondDocumentIsNotPassedOver(t *testing.T) {
	t.Parallel()
	_, err := overlay.ToJSON([]byte("weight: 1\n---\nweight: 2\n"))
	require.ErrorContains(t, err, "second document, on line 2")
	_, err = overlay.ToJSON([]byte("---\nweight: 1\n---\n"))
	require.NoError(t, err)
}

func TestAnExportImportsAsItWas(t *testing.T) {
	t.Parallel()
	set := overlay.Set{
		"123": specOf(t, when("y", "In", "no", "1e3", "007", "null", "")+`, price: "0.10"`),
		"b":   specOf(t, `priceAdjustment: "+1", weight: 10000, capacity: {a: 9007199254740993, b: "2", c: "1e3"}`),
	}
	for _, owned := range []bool{false, true} {
		manifest, err := set.Manifest(overlay.KarpenterAPIVersion, owned)
		require.NoError(t, err)
		require.Equal(t, owned, strings.Contains(string(manifest), overlay.OwnerLabel))
		imported, err := overlay.Import(manifest)
		require.NoError(t, err)
		require.Equal(t, set, imported)
	}
}
