package values_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestReferencesAreThoseInStrings(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a: ${env:A}-${env:A}\nb: ['${secret:s.1/k_2}']": "[${env:A} ${secret:s.1/k_2}]",
		"\uFEFFa: \"\\x24{env:A}\"\r\n":                  "[${env:A}]",
		"# ${env:A}\n${env:B}: $${env:C} ${region}":      "[]",
		"a: ${secret:../b/c} ${env:}":                    "[]",
	} {
		require.Equal(t, want, fmt.Sprint(values.References(text)), text)
		require.Equal(t, want != "[]", values.HasReferences(text), text)
	}
}

func TestEscapedTextHasNoForms(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"${a}", "$${a}", "$$${env:A}$", "${${", "$ {a} $$"} {
		pieces := values.Split(values.Escape(values.Tree{"a": text})["a"].(string))
		require.Equal(t, text, values.Join(pieces))
		for _, piece := range pieces {
			require.Empty(t, piece.Form, text)
		}
	}
}
