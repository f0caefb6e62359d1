package overlay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	yamltree "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	// MaxBytes is for a cluster's overlays together, as JSON or as a manifest.
	MaxBytes = 256 << 10
	// MaxCount is for one cluster.
	MaxCount = 200

	// KarpenterAPIVersion is what an export has when no release says otherwise.
	KarpenterAPIVersion = "karpenter.sh/v1alpha1"

	// OwnerLabel marks the overlays that the console applied and may prune.
	OwnerLabel = "app.kubernetes.io/managed-by"
	// Owner is that label's value.
	Owner = "cloudpilot-console"
)

// Import reads the overlays in a manifest: one object, several documents, or the list that kubectl prints.
func Import(manifest []byte) (Set, error) {
	if len(manifest) > MaxBytes {
		return nil, refusal.TooLarge.Errorf("The manifest is over the limit of %d KiB.", MaxBytes>>10)
	}
	// Windows PowerShell writes UTF-16 when kubectl's output is sent to a file.
	text := transform.NewReader(bytes.NewReader(manifest), unicode.BOMOverride(transform.Nop))
	documents := utilyaml.NewYAMLReader(bufio.NewReader(io.MultiReader(text, strings.NewReader("\n"))))
	set := Set{}
	var convert converter
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			document, err = convert.toJSON(document)
		}
		if err != nil {
			return nil, refusal.Invalid.Errorf("Document %d of the manifest cannot be read: %v", number, err)
		}
		if err := set.add(document, fmt.Sprintf("Document %d of the manifest", number)); err != nil {
			return nil, err
		}
	}
	if len(set) == 0 {
		return nil, refusal.Invalid.Errorf("The manifest holds no NodeOverlay.")
	}
	return set, nil
}

// ToJSON converts one YAML document. It refuses a key that stands twice, and aliases that expand without measure.
func ToJSON(document []byte) ([]byte, error) { return new(converter).toJSON(document) }

// converter counts what its documents expand to, so that many small ones cannot do what a large one may not.
type converter struct{ expanded int }

func (c *converter) toJSON(document []byte) (converted []byte, err error) {
	var root yamltree.Node
	decoder := yamltree.NewDecoder(bytes.NewReader(document))
	if err = decoder.Decode(&root); errors.Is(err, io.EOF) {
		return []byte("null"), nil
	} else if err == nil {
		if !c.fits(&root, 0) {
			return nil, refusal.Invalid.Errorf("The YAML is too large or too deep with its aliases expanded. Write the values out.")
		}
		var next yamltree.Node
		if err = decoder.Decode(&next); err == nil && next.Content[0].Tag != "!!null" {
			return nil, refusal.Invalid.Errorf("The YAML has a second document, on line %d. Write one here; in a manifest, start each with a line of ---.", next.Line)
		}
	}
	if err == nil || errors.Is(err, io.EOF) {
		// kubectl's own converter decides what each scalar means.
		converted, err = yaml.YAMLToJSONStrict(document)
	}
	if err != nil {
		return nil, refusal.Invalid.Errorf("The YAML is not valid: %.200s.",
			plaintext.Collapse(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	return converted, nil
}

func (c *converter) fits(node *yamltree.Node, depth int) bool {
	const maxExpanded, maxDepth = 2 * MaxBytes, 64
	if c.expanded += 1 + len(node.Value); c.expanded > maxExpanded || depth > maxDepth {
		return false
	}
	if node.Alias != nil {
		return c.fits(node.Alias, depth+1)
	}
	return !slices.ContainsFunc(node.Content, func(child *yamltree.Node) bool { return !c.fits(child, depth+1) })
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
