package settings

import (
	"github.com/oapi-codegen/nullable"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// TextFields are the settings that people write as text. All of them may hold secrets.
var TextFields = []check.Field{check.NAValues, check.WAValues, check.PreRun, check.PostRun}

// TextField returns where the settings keep one of TextFields.
func (s *Settings) TextField(field check.Field) **string {
	return map[check.Field]**string{
		check.NAValues: &s.NAValues, check.WAValues: &s.WAValues,
		check.PreRun: &s.PreRunCommand, check.PostRun: &s.PostRunCommand,
	}[field]
}

// RawText returns one of TextFields as it was saved.
func (s Settings) RawText(field check.Field) string {
	return valueOf(valueOf(s.TextField(field)))
}

// Text returns one of TextFields as it is read: without a BOM, and with LF for CRLF.
func (s Settings) Text(field check.Field) string { return shell.Normalize(s.RawText(field)) }

// SetText makes the draft replace one of TextFields.
func (d *Draft) SetText(field check.Field, text string) {
	map[check.Field]*nullable.Nullable[string]{
		check.NAValues: &d.NAValues, check.WAValues: &d.WAValues,
		check.PreRun: &d.PreRunCommand, check.PostRun: &d.PostRunCommand,
	}[field].Set(text)
}
