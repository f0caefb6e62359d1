package label_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
)

func TestABadSelectorIsRefusedWithItsPosition(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"env=prod,":                      "position 10: a key is missing",
		"env=prod team=a":                "position 10: a comma has to come between",
		"env=prod,team in (a,b":          "position 22: a comma or a closing bracket",
		"env=prod,team in a":             "position 18: in and notin take a list",
		"team IN (a)":                    "position 6: after a key comes",
		"env:prod":                       "position 4: a key may hold only letters, digits, -, _ and ., and not ':'",
		"env=\"prod\"":                   "position 5: a value may hold only",
		"env=prod-":                      "position 9: a value must start and end",
		"env===prod":                     "position 6: a comma has to come between",
		"=prod":                          "position 1: a key is missing",
		"size>3":                         "position 5: after a key comes",
		"!env=prod":                      "position 5: a comma",
		"a=b,Example.com/c":              "position 5: the part of a key before /",
		"a=b,é=ü":                        "position 5: a key may hold only",
		"a=b\x00":                        `position 4: a value may hold only letters, digits, -, _ and ., and not '\x00'`,
		"console/cloud=aws":              "position 1: the console's own keys are console/provider and console/region",
		"a=" + strings.Repeat("b", 64):   "position 66: a value may have up to 63",
		strings.Repeat("a,", 1024) + "a": "up to 2048 characters",
	} {
		_, err := label.ParseSelector(text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestSelectorsMatch(t *testing.T) {
	t.Parallel()
	set := label.Set{"env": "prod", "team": "a", "canary": "", label.Provider: "aws"}
	for text, want := range map[string]bool{
		"": true, " \r\n": true, "env=prod,team in (a,b)": true, " env == prod , team notin (b) ": true,
		"canary": true, "canary=": true, "!tier": true, "tier!=x": true, "console/provider=aws": true,
		"env=Prod": false, "env=prod,team=b": false, "!canary": false, "tier=": false, "env notin (prod)": false,
	} {
		selector, err := label.ParseSelector(text)
		require.NoError(t, err, text)
		require.Equal(t, want, selector.Matches(set), text)
	}
}

func TestSelectorsAreThoseOfKubernetes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"a", "b.c/d", "in", "notin", "=", "==", "!=", "!", "(", ")", ",", ",", " ", " ", "a in (", "-", "é"}
	valid := 0
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(7) {
			text.WriteString(words[random.IntN(len(words))])
		}
		_, want := labels.Parse(text.String())
		if _, err := label.ParseSelector(text.String()); want == nil {
			require.NoError(t, err)
			valid++
		} else {
			require.ErrorContains(t, err, "at position", "%q: %v", text.String(), want)
		}
	}
	require.Greater(t, valid, 2000)
}

func TestLabelsFollowKubernetesRules(t *testing.T) {
	t.Parallel()
	many := label.Set{}
	for i := range label.MaxCount {
		many[fmt.Sprint("key-", i)] = ""
	}
	require.NoError(t, many.Validate())
	require.NoError(t, label.Set{"example.com/Team_1": "A.b-c"}.Validate())
	for want, set := range map[string]label.Set{
		"may have 64 labels, and this would have 65":                     many.With(label.Edits{"more": new("")}),
		`The label key "my env" has a mistake at position 3`:             {"my env": "a"},
		`The label key "a/b/c" has a mistake at position 4`:              {"a/b/c": "a"},
		`The label key "" has a mistake at position 1`:                   {"": "a"},
		"keys that start with console/ are the console's own":            {label.Region: "a"},
		`The value "<b>" of label env has a mistake at position 1`:       {"env": "<b>"},
		`The value "_a" of label env has a mistake at position 1: a val`: {"env": "_a"},
	} {
		require.ErrorContains(t, set.Validate(), want)
	}
}

func TestTypedLabels(t *testing.T) {
	t.Parallel()
	want := label.Set{"env": "prod", "team": "a", "canary": ""}
	for _, text := range []string{want.String(), "env=prod team=a canary=", "\uFEFF\r\nenv=prod,\r\n\r\nteam=a\r\ncanary=\r\n"} {
		parsed, err := label.Parse(text)
		require.NoError(t, err)
		require.Equal(t, want, parsed)
	}
	for text, want := range map[string]string{
		"env=prod, team":  "position 15: write a label as key=value",
		"env=prod, team-": "position 15: a key must start and end",
		"a=b a=c":         "position 5: a is given twice",
		"a=b c=d=e":       "position 8: a value may hold only",
	} {
		_, err := label.Parse(text)
		require.ErrorContains(t, err, want)
	}
	edits, err := label.ParseEdits([]string{"env=dev", "team-"})
	require.NoError(t, err)
	require.Equal(t, label.Set{"env": "dev", "canary": ""}, want.With(edits))
	require.Equal(t, edits, want.EditsTo(want.With(edits)))
}
