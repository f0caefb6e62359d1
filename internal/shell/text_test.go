package shell_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

func TestNormalize(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                 "",
		"\uFEFFa\r\nb\r\n": "a\nb\n",
		"a\uFEFF\tb\n":     "a\uFEFF\tb\n",
		"a\rb\r\r\n":       "a\rb\r\n",
	} {
		assert.Equal(t, want, shell.Normalize(text), "%q", text)
	}
}
