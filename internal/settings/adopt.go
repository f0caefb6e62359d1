package settings

import (
	"context"
	"maps"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Adopting returns the settings with a live release's values in them, and with the profile held back from it.
func (s Settings) Adopting(name component.Name, text string, adoption values.Adoption) Settings {
	if name == component.NA {
		s.NAValues = &text
	} else {
		s.WAValues = &text
	}
	// Where the user has turned it off, it holds for every component.
	if !s.ManagesCRDs() && !s.adoptionLeftCRDs() {
		adoption.CRDOwner = ""
	}
	if adoption.CRDOwner != "" {
		s.ManageCRDs = new(false)
	}
	adopted := map[component.Name]*values.Adoption{}
	maps.Copy(adopted, s.Adopted)
	adopted[name], s.Adopted = &adoption, adopted
	return s
}

// withoutAdoption lets the profile apply to a component again, as it must once the adopted values are gone.
func (s Settings) withoutAdoption(name component.Name) Settings {
	s.Adopted = maps.Clone(s.Adopted)
	delete(s.Adopted, name)
	return s
}

func (s Settings) adoptionLeftCRDs() bool {
	for _, adoption := range s.Adopted {
		if adoption.CRDOwner != "" {
			return true
		}
	}
	return false
}

// CheckAdopted checks a cluster as an adoption would leave it.
func (s *Store) CheckAdopted(ctx context.Context, adopted Stored) (check.Result, error) {
	return s.check(ctx, adopted, preview.Save)
}
