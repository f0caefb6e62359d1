package api

import (
	"bytes"
	"encoding/json"
)

// A nullable field decodes its own content, and would pass over a misspelt key in it. These two refuse one.

// UnmarshalJSON refuses unknown fields.
func (d *HelmReleasesDraft) UnmarshalJSON(text []byte) error {
	type fields HelmReleasesDraft
	return decodeStrictly(text, (*fields)(d))
}

// UnmarshalJSON refuses unknown fields.
func (d *HelmReleaseDraft) UnmarshalJSON(text []byte) error {
	type fields HelmReleaseDraft
	return decodeStrictly(text, (*fields)(d))
}

func decodeStrictly[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
