// Package adoption turns the values of a live Helm release into stored values that give the same release.
// It does no I/O.
package adoption

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Text returns a release's values as the YAML to store, in which nothing is a placeholder or a reference.
func Text(ctx context.Context, of plan.Adoptee, live values.Tree) (string, error) {
	body, err := encode(values.Escape(live))
	if err != nil {
		return "", fmt.Errorf("encode the values of release %s: %w", of.Release, err)
	}
	text := fmt.Sprintf("# Adopted from Helm release %s, revision %d.\n", of.Release, of.Revision.Number)
	if len(live) > 0 {
		text += body
	}
	if len(text) > values.MaxStoredBytes {
		return "", refusal.Invalid.Errorf("The values of Helm release %s are too large to store: they have %d KiB, and the "+
			"limit is %d KiB. Nothing was stored. Move the largest into a ConfigMap or a Secret, and run the command again.",
			of.Release, (len(text)+1023)>>10, values.MaxStoredBytes>>10)
	}
	if finding, found := check.Unreadable(ctx, of.Component, text); found {
		return "", refusal.Invalid.Errorf("The values of Helm release %s are too large to store. Nothing was stored. %s",
			of.Release, finding.Message)
	}
	if hasAddingKey(live) {
		return "", refusal.Invalid.Errorf("The values of Helm release %s have a key that ends in +, which in stored values "+
			"adds to a list. Nothing was stored. Rename the key, and run the command again.", of.Release)
	}
	return text, nil
}

func hasAddingKey(value any) bool {
	switch value := value.(type) {
	case values.Tree:
		for key, child := range value {
			if strings.HasSuffix(key, values.AppendMark) || hasAddingKey(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasAddingKey)
	}
	return false
}

// KeepNumbers turns a large whole number into text if the release's manifest has it only inside text. --set gives a
// chart an integer, but Helm stores it as any other number, which a template prints as 1.23456789012e+11.
func KeepNumbers(live values.Tree, manifest string) values.Tree {
	return mapLargeNumbers(live, func(number float64, digits string) any {
		anywhere := regexp.MustCompile(`\b` + digits + `\b`)
		asNumber := regexp.MustCompile(`(?m)([:,-] |[\[,])` + digits + ` *($|[,\]}#])`)
		withExponent := strings.Contains(manifest, fmt.Sprint(number))
		if anywhere.MatchString(manifest) && !asNumber.MatchString(manifest) && !withExponent {
			return digits
		}
		return number
	}).(values.Tree)
}

// Same reports whether two trees differ only as KeepNumbers may make them.
func Same(one, other values.Tree) bool {
	asText := func(_ float64, digits string) any { return digits }
	return reflect.DeepEqual(mapLargeNumbers(one, asText), mapLargeNumbers(other, asText))
}

// mapLargeNumbers returns a copy in which each whole number that is printed with an exponent has gone through change.
func mapLargeNumbers(value any, change func(number float64, digits string) any) any {
	return values.MapScalars(value, func(scalar any) any {
		if number, ok := scalar.(float64); ok && number == math.Trunc(number) && strings.Contains(fmt.Sprint(number), "e") {
			return change(number, strconv.FormatFloat(number, 'f', 0, 64))
		}
		return scalar
	})
}
