package encryption

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	oneKey   = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\xfb\xff", 16)))
	otherKey = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("b", 32)))
)

func parse(t *testing.T, list string) Keys {
	t.Helper()
	keys, err := ParseKeys(list)
	require.NoError(t, err)
	return keys
}

func TestAKeyIsTheSameHoweverItIsWritten(t *testing.T) {
	inURLAlphabet := base64.RawURLEncoding.EncodeToString([]byte(strings.Repeat("\xfb\xff", 16)))
	one, other := parse(t, oneKey).First(), parse(t, otherKey).First()
	for list, ids := range map[string][]KeyID{
		"": {Off}, "\r\n": {Off}, "\ufeff" + oneKey + "\r\n": {one}, inURLAlphabet: {one},
		otherKey + ",\n " + oneKey: {other, one}, "OFF," + oneKey: {Off, one},
	} {
		keys := parse(t, list)
		require.Equal(t, ids, keys.IDs(), "%q", list)
		require.NotContains(t, fmt.Sprintf("%v %+v", keys, keys), oneKey[:8])
	}
}

func TestAMalformedKeyIsRefusedAndNotQuoted(t *testing.T) {
	for list, cause := range map[string]string{
		"hunter2 hunter2": "CONSOLE_ENCRYPTION_KEY is not base64", oneKey[:24]: "has 18 bytes",
		hex.EncodeToString(make([]byte, 32)): "has 48 bytes", "," + oneKey: "entry 1 of", oneKey + ",hunter2": "entry 2 of",
	} {
		_, err := ParseKeys(list)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "openssl rand -base64 32")
		require.NotRegexp(t, `hunter2|\+//7|0000`, err.Error())
	}
}

func TestAValueOpensOnlyInItsCellAndWithItsKey(t *testing.T) {
	keys := parse(t, oneKey)
	for column, plain := range map[*Column]string{
		SetNAValues: "token: hunter2", SigningSecret: "hunter2\x00\xff", RunSteps: `[{"message":"hunter2"}]`,
		ClusterSettings: `{"channel":"stable","naValues":"","preRunCommand":"hunter2"}`,
	} {
		sealed, err := keys.Seal(keys.First(), column.Of("a", 1), []byte(plain))
		require.NoError(t, err)
		require.NotContains(t, string(sealed), "hunter2")
		opened, err := parse(t, otherKey+","+oneKey).Unseal(column.Of("a", "1"), sealed)
		require.NoError(t, err)
		require.Equal(t, plain, string(opened))

		otherColumn := *column
		otherColumn.Name = "other"
		for _, cell := range []Cell{column.Of("a", 2), column.Of("a1"), otherColumn.Of("a", 1)} {
			_, err = keys.Unseal(cell, sealed)
			require.ErrorContains(t, err, "does not decrypt")
		}
		for _, lacking := range []Keys{{}, parse(t, otherKey)} {
			_, err = lacking.Unseal(column.Of("a", 1), sealed)
			require.ErrorContains(t, err, "is encrypted with key "+string(keys.First()))
		}
		unsealed, err := Keys{}.Seal(Off, column.Of("a", 1), []byte(plain))
		require.NoError(t, err)
		require.Equal(t, plain, string(unsealed), "with no key, it is stored as it is")
	}
}

func TestPostRunCannotBeMovedToPreRun(t *testing.T) {
	keys, cell := parse(t, oneKey), ClusterSettings.Of("a")
	sealed, err := keys.Seal(keys.First(), cell, []byte(`{"postRunCommand":"true"}`))
	require.NoError(t, err)
	_, err = keys.Unseal(cell, []byte(strings.Replace(string(sealed), "postRun", "preRun", 1)))
	require.ErrorContains(t, err, "does not decrypt")
}

func TestTextThatLooksSealedStaysText(t *testing.T) {
	keys := parse(t, oneKey+",off")
	genuine, err := keys.Seal(keys.First(), SetNAValues.Of("a", 1), []byte("a: 1"))
	require.NoError(t, err)
	for _, text := range []string{string(genuine), marker, marker + "off$a", `{"sealed":"` + string(genuine) + `"}`} {
		for column, plain := range map[*Column]string{
			SetNAValues: text, RunSteps: fmt.Sprintf("[%q]", text), ClusterSettings: fmt.Sprintf(`{"naValues":%q}`, text),
		} {
			for _, id := range keys.IDs() {
				stored, err := keys.Seal(id, column.Of("a", 1), []byte(plain))
				require.NoError(t, err)
				opened, err := keys.Unseal(column.Of("a", 1), stored)
				require.NoError(t, err)
				require.Equal(t, plain, string(opened))
			}
		}
	}
}

// Databases hold values in this form, so the key's ID, the additional data and the envelope can never change.
func TestAValueOfTheFirstFormatOpens(t *testing.T) {
	const stored = "$sealed$2672c204d1c78869$4Geyihrnp5/6XzCb5Vzo91QVwP9l/cW4wtB8EcRnlRs"
	opened, err := parse(t, otherKey).UnsealText(SetNAValues.Of("base", int64(7)), stored)
	require.NoError(t, err)
	require.Equal(t, "a: 1", opened)
}
