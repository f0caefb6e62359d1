package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// unpacked is a chart that is ready to be stored.
type unpacked struct {
	catalog.Chart
	// files holds the archive and the CRDs, by SHA-256.
	files map[string][]byte
}

// unpack reads an archive, and fits the profile to it. Its errors complete the sentence "The chart ...".
func unpack(ctx context.Context, slot values.Slot, wanted catalog.Chart, profile values.Profile, archive []byte) (unpacked, error) {
	if err := checkUnpackedSize(archive); err != nil {
		return unpacked{}, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	switch {
	case err != nil:
		return unpacked{}, fmt.Errorf("is not a Helm chart archive: %w", err)
	case catalog.BareVersion(loaded.Metadata.Version) != catalog.BareVersion(wanted.Version):
		return unpacked{}, fmt.Errorf("says in its Chart.yaml that it is version %s", loaded.Metadata.Version)
	case loaded.Metadata.Type == "library":
		return unpacked{}, errors.New("is a library chart, which cannot be installed")
	}
	result := unpacked{Chart: wanted, files: map[string][]byte{}}
	result.Version = loaded.Metadata.Version
	result.Recipe = profile.Recipe(slot, loaded.Values)
	result.SHA256 = result.add(archive)

	crds := joinCRDs(loaded)
	if err := result.identifyCRDs(crds); err != nil {
		return unpacked{}, fmt.Errorf("has a file in crds/ that does not parse: %w", err)
	}
	if len(result.CRDs) > 0 {
		result.CRDsSHA256 = result.add(crds)
	}
	if slot != values.WASlot {
		studied, err := helmchart.Load(archive)
		if err != nil {
			return unpacked{}, fmt.Errorf("cannot be read: %w", err)
		}
		result.OverlayGate = check.Chart{Chart: studied, Recipe: result.Recipe}.HasOverlayGate(ctx, values.Provider(slot))
	}
	return result, nil
}

func (u *unpacked) add(content []byte) string {
	sum := sha256.Sum256(content)
	name := hex.EncodeToString(sum[:])
	u.files[name] = content
	return name
}

// joinCRDs does the job of "helm show crds", which in Helm 3 leaves out the separators and so loses all files but the last.
func joinCRDs(loaded *chartv2.Chart) []byte {
	var joined bytes.Buffer
	for _, crd := range loaded.CRDObjects() {
		fmt.Fprintf(&joined, "---\n# %q\n%s\n", crd.Filename, crd.File.Data)
	}
	return joined.Bytes()
}

// definition is as much of a CustomResourceDefinition as the console needs.
type definition struct {
	Metadata struct{ Name string }
	Spec     struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name    string
			Storage bool
			Schema  struct {
				OpenAPIV3Schema struct {
					Properties struct{ Spec json.RawMessage }
				}
			}
		}
	}
}

func (u *unpacked) identifyCRDs(documents []byte) error {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(documents))
	for {
		var object definition
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if object.Metadata.Name != "" {
			u.CRDs = append(u.CRDs, catalog.CRD{Name: object.Metadata.Name, Group: object.Spec.Group, Kind: object.Spec.Names.Kind})
		}
		for _, version := range object.Spec.Versions {
			if object.Spec.Names.Kind == overlay.Kind && version.Storage {
				u.OverlayCRD = &overlay.Definition{
					Resource: object.Metadata.Name, APIVersion: object.Spec.Group + "/" + version.Name, SpecSchema: version.Schema.OpenAPIV3Schema.Properties.Spec,
				}
			}
		}
	}
}
