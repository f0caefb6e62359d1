package manifest

import (
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// WrongUnit is a quantity that Kubernetes accepts, and that is a thousand times or more off what anyone means.
type WrongUnit struct {
	Path  values.Path
	Value any
	// Reading says how Kubernetes takes it, without its number.
	Reading string
	// Number and Unit are what was probably meant.
	Number, Unit string
}

const (
	// A controller that asks for more cores than this means thousandths. A limit may be a whole large node.
	mostCoresRequested, mostCores = 32, 96
	fewestBytes                   = 1 << 20
	// mostGibibytes is where a bare number of bytes starts to look like mebibytes.
	mostGibibytes = 63
)

func (f *findings) checkUnit(at values.Path, value any) {
	text := fmt.Sprint(value)
	amount, err := resource.ParseQuantity(text)
	if err != nil || amount.Sign() <= 0 || len(f.wrongUnits) >= maxProblems {
		return
	}
	found := WrongUnit{Path: at, Value: value, Number: strings.TrimRightFunc(text, unicode.IsLetter)}
	size, suffix := amount.AsApproximateFloat64(), text[len(found.Number):]
	switch at[len(at)-1] {
	case "cpu":
		if strings.HasSuffix(suffix, "i") && len(found.Number) == 1 {
			found.Reading = "a number of cores, to which a unit of memory does not apply"
		} else if size > mostCores || size > mostCoresRequested && at[len(at)-2] == "requests" {
			found.Reading, found.Unit = "whole cores, more than a node is likely to have", "m"
		}
	case "memory", "storage", "ephemeral-storage", "sizeLimit":
		switch {
		case size >= fewestBytes:
		case suffix == "m":
			found.Reading, found.Unit = "thousandths of a byte", "Mi"
		case at[len(at)-1] == "memory" && (suffix == "Ki" || suffix == "k"):
			found.Reading, found.Unit = "less than a megabyte", "Mi"
		case suffix == "" && (size <= mostGibibytes || at[len(at)-1] == "storage"):
			found.Reading, found.Unit = "bytes", "Gi"
		case suffix == "":
			found.Reading, found.Unit = "bytes", "Mi"
		}
	}
	if found.Reading != "" {
		f.wrongUnits = append(f.wrongUnits, found)
	}
}
