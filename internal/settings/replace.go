package settings

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

// ReplacedBy returns whole settings that were read from files, as they would be stored in the place of s.
// A text that differs only in its line ends or a BOM stays as it is. Adoptions are kept as a save keeps them.
func (s Settings) ReplacedBy(next Settings) Settings {
	for _, field := range TextFields {
		stored, given := *s.TextField(field), next.TextField(field)
		if stored != nil && *given != nil && s.Text(field) == **given {
			*given = stored
		}
	}
	if next.Adopted = s.Adopted; s.Equal(next) {
		return s
	}
	return Draft{}.ApplyTo(next)
}

func sameSpec(a, b overlay.Spec) bool {
	// Both are stored as JSON, so neither can fail.
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// CheckOverlays checks the overlays that next adds or changes, as an import does.
func (s Settings) CheckOverlays(record cluster.Record, next Settings, published catalog.Catalog,
) ([]check.Finding, error) {
	put := overlay.Set{}
	for name, spec := range next.NodeOverlays {
		if stored, exists := s.NodeOverlays[name]; !exists || !sameSpec(stored, spec) {
			put[name] = spec
		}
	}
	if len(put) == 0 {
		return nil, nil
	}
	overlays, err := overlaysOf(Resolve(record, Current{Settings: next}, published))
	if err != nil {
		return nil, err
	}
	_, findings, err := overlays.With(put)
	if rejected, ok := errors.AsType[*RejectedError](err); ok {
		return rejected.Findings, nil
	}
	return findings, err
}
