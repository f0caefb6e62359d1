package plaintext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInvisibleCharactersAreSpelledOut(t *testing.T) {
	t.Parallel()
	for text, shown := range map[string]string{
		"a: b\n\tGrüße\n":         "a: b\n\tGrüße\n",
		"# note\u2028replicas: 5": "# note⟨U+2028⟩replicas: 5",
		"a\u200b\u00a0\u202e\r":   "a⟨U+200B⟩⟨U+00A0⟩⟨U+202E⟩⟨U+000D⟩",
	} {
		assert.Equal(t, shown, SpellInvisible(text))
	}
}
