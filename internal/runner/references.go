package runner

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// referenceTexts holds what each reference of one component's stored values is filled with.
type referenceTexts = map[values.Reference]string

// readReferences reads all that the steps refer to, and has it masked from then on, with what earlier runs filled in.
// Its error names every reference that cannot be filled.
func (r *runner) readReferences(ctx context.Context, steps []plan.Step) error {
	for _, each := range r.releases {
		r.out.Mask(filledIn(each.history)...)
	}
	r.references = map[component.Name]referenceTexts{}
	var problems []string
	var atFault []component.Name
	for _, s := range steps {
		if !s.First {
			continue
		}
		r.references[s.Component] = referenceTexts{}
		for _, stored := range s.Stored {
			for _, reference := range values.References(stored.Text) {
				text, err := r.readReference(ctx, reference, s.Release.Namespace)
				if err != nil {
					where := "for the " + s.Component.Spec().Title
					if set := stored.Origin.Set(); set != "" {
						where = "in value set " + set + ", " + where
					}
					problems = append(problems, fmt.Sprintf("%s, %s: %s.", reference, where, err))
					atFault = append(atFault, s.Component)
					continue
				}
				r.references[s.Component][reference] = text
				r.out.Mask(text)
			}
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return plan.Fault(fmt.Errorf("These references in the stored values cannot be filled. Nothing was changed.\n%s",
		strings.Join(problems, "\n")), slices.Compact(atFault)...)
}

// readReference refuses an empty text, which is what a CI job gets for a secret that it does not have.
func (r *runner) readReference(ctx context.Context, reference values.Reference, namespace string,
) (text string, err error) {
	if reference.Variable == "" {
		text, err = r.readSecret(ctx, reference, namespace)
	} else if text = cmp.Or(r.References[reference.Variable], r.getenv(reference.Variable)); text == "" {
		err = errors.New("the variable is unset or empty. Export it in Pre Run, or before the command")
	}
	if err == nil && (!utf8.ValidString(text) || strings.ContainsRune(text, 0)) {
		err = errors.New("it is not UTF-8 text, which Helm's values must be")
	}
	return text, err
}

func (r *runner) readSecret(ctx context.Context, reference values.Reference, namespace string) (string, error) {
	secret, err := r.cluster.Live(ctx, &kube.Object{Object: values.Tree{
		"apiVersion": "v1", "kind": "Secret", "metadata": values.Tree{"name": reference.Secret, "namespace": namespace},
	}})
	switch {
	case err != nil:
		return "", fmt.Errorf("the Secret cannot be read: %w", err)
	case secret == nil:
		return "", fmt.Errorf("namespace %s has no Secret %s", namespace, reference.Secret)
	}
	data, _ := secret.Object["data"].(values.Tree)
	encoded, found := data[reference.Key].(string)
	switch {
	case !found:
		return "", fmt.Errorf("Secret %s in namespace %s has no key %s", reference.Secret, namespace, reference.Key)
	case encoded == "":
		return "", errors.New("that key of the Secret is empty")
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	return string(text), err
}

// filledIn returns what runs have filled into some revisions.
func filledIn(revisions []helm.Revision) (texts []string) {
	for _, revision := range revisions {
		for _, filled := range revision.Filled {
			texts = append(texts, filled.Texts(revision.Values)...)
		}
	}
	return texts
}

// stillFilled returns the places in some values that hold what a run once filled in. It asks every revision, since one
// that was made by hand keeps the values and loses the note of where they came from.
func stillFilled(history []helm.Revision, tree values.Tree) (places []values.Filled) {
	for _, revision := range history {
		for _, filled := range revision.Filled {
			isKnown := slices.ContainsFunc(places, filled.Equal)
			texts := filled.Texts(tree)
			if !isKnown && texts != nil && slices.Equal(texts, filled.Texts(revision.Values)) {
				places = append(places, filled)
			}
		}
	}
	return places
}
