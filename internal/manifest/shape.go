package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// maxProblems is for each object.
const maxProblems = 20

type findings struct {
	root       values.Tree
	problems   []Problem
	duplicates []Duplicate
	wrongUnits []WrongUnit
	// undecodable means that decoding the object could take very long.
	undecodable bool
}

func (f *findings) full() bool { return len(f.problems) >= maxProblems }

func (f *findings) add(at values.Path, format string, args ...any) {
	if !f.full() {
		value, _ := at.Lookup(f.root)
		f.problems = append(f.problems, Problem{Path: at, Value: value, Cause: fmt.Sprintf(format, args...)})
	}
}

func (f *findings) addOfShape(at values.Path, format string, args ...any) {
	if !f.full() {
		f.add(at, format, args...)
		f.problems[len(f.problems)-1].OfShape = true
	}
}

var (
	unmarshaler  = reflect.TypeFor[json.Unmarshaler]()
	quantity     = reflect.TypeFor[resource.Quantity]()
	longExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d\d`)
)

// isOutsized reports whether a quantity is far beyond any real one. Reading or comparing it would work out every digit.
func isOutsized(encoded []byte) bool { return len(encoded) > 64 || longExponent.Match(encoded) }

// checkShape holds a value to a Go type, as strict decoding does. Unlike a decoder, it gives the whole path of every fault.
func (f *findings) checkShape(at values.Path, value any, wanted reflect.Type) {
	for wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	if value == nil || f.full() {
		return
	}
	if reflect.PointerTo(wanted).Implements(unmarshaler) {
		encoded, _ := json.Marshal(value) // It came from JSON.
		if wanted == quantity && isOutsized(encoded) || json.Unmarshal(encoded, reflect.New(wanted).Interface()) != nil {
			f.add(at, "is not a valid %s", describeCustom(wanted))
			f.undecodable = true
		} else if wanted == quantity {
			f.checkUnit(at, value)
		}
		return
	}
	if expected := mismatch(value, wanted); expected != "" {
		f.addOfShape(at, "must be %s", expected)
		return
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			f.checkShape(at.Child(strconv.Itoa(i)), item, wanted.Elem())
		}
	case values.Tree:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			f.checkEntry(at.Child(key), value[key], wanted)
		}
	}
}

func (f *findings) checkEntry(at values.Path, value any, parent reflect.Type) {
	if parent.Kind() == reflect.Map {
		f.checkShape(at, value, parent.Elem())
		return
	}
	key, fields := at[len(at)-1], fieldsOf(parent)
	if field, ok := fields[key]; ok {
		f.checkShape(at, value, field.Type)
		if list, isList := value.([]any); isList && len(list) > 1 {
			f.checkKeys(at, list, field.Tag.Get("patchMergeKey"))
		}
	} else if !f.full() {
		f.addOfShape(at, "is not a field of %s", parent.Name())
		f.suggest(at, slices.Sorted(maps.Keys(fields)))
	}
}

// suggest names the key that was probably meant in the problem just added at a path.
func (f *findings) suggest(at values.Path, known []string) {
	if last := &f.problems[len(f.problems)-1]; slices.Equal(last.Path, at) {
		last.Suggestion = spelling.Nearest(at[len(at)-1], known)
	}
}

// mismatch returns what a value should have been, or "" if it fits.
func mismatch(value any, wanted reflect.Type) string {
	fits, expected := true, ""
	switch kind := wanted.Kind(); {
	case kind == reflect.String, kind == reflect.Slice && wanted.Elem().Kind() == reflect.Uint8:
		_, fits = value.(string)
		expected = "a string; put it in quotes"
	case kind == reflect.Bool:
		_, fits = value.(bool)
		expected = "true or false, without quotes"
	case kind == reflect.Int32, kind == reflect.Int64:
		number, ok := value.(float64)
		fits = ok && number == math.Trunc(number) && math.Abs(number) < math.Ldexp(1, wanted.Bits()-1)
		expected = "a whole number of at most " + strconv.Itoa(wanted.Bits()) + " bits, without quotes"
	case kind == reflect.Slice:
		_, fits = value.([]any)
		expected = "a list, with a dash before each entry"
	case kind == reflect.Struct, kind == reflect.Map:
		_, fits = value.(values.Tree)
		expected = "a map of keys and values"
	}
	if fits {
		return ""
	}
	return expected
}

func describeCustom(wanted reflect.Type) string {
	switch wanted.Name() {
	case "Quantity":
		return "quantity, such as 500m, 2 or 1Gi"
	case "IntOrString":
		return "whole number or string"
	}
	return wanted.Name()
}

var knownFields sync.Map

// fieldsOf returns a struct's fields by their JSON names, with those of inlined structs.
func fieldsOf(parent reflect.Type) map[string]reflect.StructField {
	if known, ok := knownFields.Load(parent); ok {
		return known.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	for field := range parent.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field
		} else if field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		}
	}
	knownFields.Store(parent, fields)
	return fields
}
