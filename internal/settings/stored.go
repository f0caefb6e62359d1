package settings

import (
	"cmp"
	"encoding/json"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
)

// decode returns the settings that a cell stores, with their texts in clear.
func decode(keys encryption.Keys, cell encryption.Cell, stored []byte) (Settings, error) {
	// These four hide the fields of the same names, since a sealed text is no JSON string.
	var found struct {
		Settings
		PreRun  any `json:"preRunCommand"`
		PostRun any `json:"postRunCommand"`
		NA      any `json:"naValues"`
		WA      any `json:"waValues"`
	}
	err := json.Unmarshal(stored, &found)
	unseal := func(name string, value any) *string {
		text, errText := keys.UnsealField(cell, name, value)
		err = cmp.Or(err, errText)
		return text
	}
	found.PreRunCommand = unseal("preRunCommand", found.PreRun)
	found.PostRunCommand = unseal("postRunCommand", found.PostRun)
	found.NAValues, found.WAValues = unseal("naValues", found.NA), unseal("waValues", found.WA)
	return found.Settings, err
}

// Size returns how many bytes the settings take as JSON, whether or not they are stored encrypted.
func (s Settings) Size() int {
	encoded, _ := json.Marshal(s) // They are stored as JSON.
	return len(encoded)
}
