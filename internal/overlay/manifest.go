package overlay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	// MaxBytes is for a cluster's overlays together, as JSON or as a manifest.
	MaxBytes = 256 << 10
	// MaxCount is for one cluster.
	MaxCount = 200

	// KarpenterAPIVersion is what an export has when no release says otherwise.
	KarpenterAPIVersion = "karpenter.sh/v1alpha1"

	// OwnerLabel marks, with the value Owner, the overlays that the console applied and may prune.
	OwnerLabel = "app.kubernetes.io/managed-by"
	Owner      = "cloudpilot-console"
)

// written is an object of a manifest. What the API server adds, such as status, is passed over.
type written struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     json.RawMessage
	Items    []written
}

// Import reads the overlays in a manifest: one object, several documents, or the list that kubectl prints.
func Import(manifest []byte) (Set, error) {
	if len(manifest) > MaxBytes {
		return nil, refusal.TooLarge.Errorf("The manifest is over the limit of %d KiB.", MaxBytes>>10)
	}
	set := Set{}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(append(bytes.TrimPrefix(manifest, []byte("\uFEFF")), '\n'))))
	for number := 1; ; number++ {
		var object *written
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			document, err = ToJSON(document)
		}
		if err == nil && json.Unmarshal(document, &object) != nil {
			err = errors.New("it is not a Kubernetes object")
		}
		if err != nil {
			return nil, refusal.Invalid.Errorf("Document %d of the manifest cannot be read: %v", number, err)
		}
		if object != nil {
			if err := set.add(*object); err != nil {
				return nil, err
			}
		}
	}
	if len(set) == 0 {
		return nil, refusal.Invalid.Errorf("The manifest holds no NodeOverlay.")
	}
	return set, nil
}

// ToJSON converts one YAML document. It refuses a key that stands twice, and aliases that expand past MaxBytes.
func ToJSON(document []byte) ([]byte, error) {
	if anchors := bytes.Count(document, []byte("*")); anchors*len(document) > 64*MaxBytes || anchors > 0 && bytes.Count(document, []byte("&")) > 3 {
		return nil, refusal.Invalid.Errorf("The YAML has too many anchors or aliases. Write the values out.")
	}
	converted, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return nil, refusal.Invalid.Errorf("The YAML is not valid: %.200s.", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
	}
	return converted, nil
}

func (s Set) add(object written) error {
	if strings.HasSuffix(object.Kind, "List") {
		for _, item := range object.Items {
			if err := s.add(item); err != nil {
				return err
			}
		}
		return nil
	}
	name := object.Metadata.Name
	if _, repeated := s[name]; repeated || object.Kind != Kind {
		return refusal.Invalid.Errorf("The manifest must hold only objects of kind NodeOverlay, each name once. It has %.40q named %.80q.", object.Kind, name)
	}
	spec, err := ParseSpec(object.Spec)
	if err != nil {
		return refusal.Invalid.Errorf("NodeOverlay %.80s: %v", name, err)
	}
	s[name] = spec
	return nil
}

// Manifest writes the overlays as YAML documents. Only those that a run applies are marked as the console's.
func (s Set) Manifest(apiVersion string, owned bool) ([]byte, error) {
	var manifest bytes.Buffer
	for _, name := range s.Names() {
		metadata := map[string]any{"name": name}
		if owned {
			metadata["labels"] = map[string]string{OwnerLabel: Owner}
		}
		document, err := yaml.Marshal(map[string]any{"apiVersion": apiVersion, "kind": Kind, "metadata": metadata, "spec": s[name]})
		if err != nil {
			return nil, fmt.Errorf("encode overlay %s: %w", name, err)
		}
		fmt.Fprintf(&manifest, "---\n%s", document)
	}
	return manifest.Bytes(), nil
}
