package values_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

func readProfiles(t *testing.T, own fstest.MapFS) (values.Profiles, error) {
	t.Helper()
	builtIn, err := fs.Sub(templates.Profiles, "profiles")
	require.NoError(t, err)
	return values.ReadProfiles(builtIn, own)
}

func TestOwnProfileReplacesARuleHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const text = "extends: karpenter\nrules:\n  - name: controller-resources\n    charts: [aws]\n    layer: generated\n    values:\n      note: |\n        ${clusterName}\n"
	profiles, err := readProfiles(t, fstest.MapFS{
		"plain.yaml": {Data: []byte(text)}, "crlf.yml": {Data: []byte(strings.ReplaceAll(text, "\n", "\r\n"))}, "bom.YAML": {Data: []byte("\uFEFF" + text)},
		"marked.yaml": {Data: []byte("---\n" + text + "---\n")}, "README.md": {Data: []byte(": :")}, ".plain.yaml": {Data: []byte(": :")},
	})
	require.NoError(t, err)
	for _, name := range []string{"plain", "crlf", "bom", "marked"} {
		layers := profiles[name].Recipe("aws", nil).Layers(values.Install{Record: record(values.AWS, "")})
		require.Equal(t, values.Tree{"note": "demo\n"}, layers.Generated, name)
		require.Equal(t, tree(t, "settings: {clusterName: demo}"), layers.Explicit, name)
	}
}

func TestOwnProfileReplacesAnOption(t *testing.T) {
	t.Parallel()
	profiles, err := readProfiles(t, fstest.MapFS{"ours.yaml": {Data: []byte("extends: karpenter\noptions: [{variable: LOG_LEVEL, charts: [aws], oneOf: [warn]}]")}})
	require.NoError(t, err)
	for slot, refused := range map[values.Slot]bool{"aws": false, "gcp": true} {
		require.Equal(t, refused, slices.ContainsFunc(profiles["ours"].OptionsOf(slot), func(option values.Option) bool {
			return option.Variable == "LOG_LEVEL" && option.Unmet("warn") != ""
		}), slot)
	}
}

func TestBadProfileIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for text, cause := range map[string]string{
		"rules: [":                               "line 1",
		"rule: []":                               `unknown field "rule"`,
		"extends: a\nextends: b":                 "already set",
		"extends: cloudpilot\n---\nwithout: [a]": "several YAML documents",
		"extends: nothing":                       `extends "nothing"`,
		"extends: ours":                          "extends itself",
		"extends: cloudpilot\nwithout: [a]":      `names "a"`,
		"rules: [{name: a}]":                     "needs a name, charts and values",

		"rules: [{name: a, charts: [eks], layer: explicit, values: {a: b}}]":         `chart "eks"`,
		"rules: [{name: a, charts: [aws], layer: customer, values: {a: b}}]":         `layer "customer"`,
		`rules: [{name: a, charts: [aws], layer: explicit, values: {a: "${name}"}}]`: `field "name"`,
		"options: [{variable: A}]":                                      "needs a variable and charts",
		"options: [{variable: A, charts: [aws], pattern: a}]":           "pattern and wants",
		"options: [{variable: A, charts: [aws], pattern: (, wants: a}]": "missing closing",
		"options: [{variable: A, charts: [aws], minDuration: 1d}]":      "minDuration",
		"charts: {aws: {paths: {disk: a.b}}}":                           `path "disk"`,
		"charts: {aws: {paths: {tracefs: }}}":                           "dotted path",
	} {
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			_, err := readProfiles(t, fstest.MapFS{"ours.yaml": {Data: []byte(saved)}})
			assert.ErrorContains(t, err, "profile ours", text)
			assert.ErrorContains(t, err, cause)
		}
	}
	_, err := readProfiles(t, fstest.MapFS{"cloudpilot.yaml": {}})
	require.ErrorContains(t, err, "already a profile named cloudpilot")
}
