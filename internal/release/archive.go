package release

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// unpacked is a chart that is ready to be stored.
type unpacked struct {
	Chart
	// files holds the archive and the CRDs, by SHA-256.
	files map[string][]byte
}

// unpack reads an archive, and fits the profile to it. Its errors complete the sentence "The chart ...".
func unpack(slot values.Slot, wanted Chart, profile values.Profile, archive []byte) (unpacked, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	switch {
	case err != nil:
		return unpacked{}, fmt.Errorf("is not a Helm chart archive: %w", err)
	case bare(loaded.Metadata.Version) != bare(wanted.Version):
		return unpacked{}, fmt.Errorf("says in its Chart.yaml that it is version %s", loaded.Metadata.Version)
	case loaded.Metadata.Type == "library":
		return unpacked{}, errors.New("is a library chart, which cannot be installed")
	}
	result := unpacked{Chart: wanted, files: map[string][]byte{}}
	result.Version = loaded.Metadata.Version
	result.Recipe = profile.Recipe(slot, loaded.Values)
	result.SHA256 = result.add(archive)

	crds := joinCRDs(loaded)
	if result.CRDs, err = identifyCRDs(crds); err != nil {
		return unpacked{}, fmt.Errorf("has a file in crds/ that does not parse: %w", err)
	}
	if len(result.CRDs) > 0 {
		result.CRDsSHA256 = result.add(crds)
	}
	return result, nil
}

func (u unpacked) add(content []byte) string {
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

func identifyCRDs(documents []byte) ([]CRD, error) {
	var crds []CRD
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(documents))
	for {
		var object struct {
			Metadata struct{ Name string }
			Spec     struct {
				Group string
				Names struct{ Kind string }
			}
		}
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return crds, nil
		} else if err != nil {
			return nil, err
		}
		if object.Metadata.Name != "" {
			crds = append(crds, CRD{Name: object.Metadata.Name, Group: object.Spec.Group, Kind: object.Spec.Names.Kind})
		}
	}
}
