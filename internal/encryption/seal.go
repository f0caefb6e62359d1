package encryption

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// emptyJSON are the values of a JSON column that stay clear, as its default does.
var emptyJSON = []string{"", "{}", "[]", "null"}

// Seal returns a value as its cell stores it under a key.
func (k Keys) Seal(id KeyID, cell Cell, plain []byte) ([]byte, error) {
	if !k.Has(id) {
		return nil, &MissingKeyError{Needed: id, Has: k}
	}
	switch form := cell.column.Form; {
	case form == Text || form == Bytes:
		return k.wrap(id, cell, plain), nil
	case id == Off || slices.Contains(emptyJSON, string(plain)):
		return plain, nil
	case form == JSON:
		return slices.Concat([]byte(`"`), k.wrap(id, cell, plain), []byte(`"`)), nil
	}
	return mapFields(cell, plain, func(name string, value any) (any, error) {
		if text, _ := value.(string); text != "" {
			return map[string]string{"sealed": string(k.wrap(id, cell.field(name), []byte(text)))}, nil
		}
		return value, nil
	})
}

// Unseal returns the value that a cell stores, whether or not that is sealed.
func (k Keys) Unseal(cell Cell, stored []byte) ([]byte, error) {
	switch cell.column.Form {
	case JSON:
		if !bytes.HasPrefix(stored, []byte(`"`)) {
			return stored, nil
		}
		return k.unwrap(cell, bytes.Trim(stored, `"`))
	case Fields:
		return mapFields(cell, stored, func(name string, value any) (any, error) {
			return k.UnsealField(cell, name, value)
		})
	}
	return k.unwrap(cell, stored)
}

// UnsealJSON decodes the JSON that a cell stores.
func (k Keys) UnsealJSON(cell Cell, stored []byte, into any) error {
	plain, err := k.Unseal(cell, stored)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}

// UnsealText is Unseal for a text.
func (k Keys) UnsealText(cell Cell, stored string) (string, error) {
	plain, err := k.Unseal(cell, []byte(stored))
	return string(plain), err
}

// UnsealField returns one of a column's Fields, given as encoding/json decodes it into an any, or nil if it is unset.
// With it, a reader parses the column once, where Unseal and decoding would do so three times.
func (k Keys) UnsealField(cell Cell, name string, stored any) (*string, error) {
	switch stored := stored.(type) {
	case nil:
		return nil, nil
	case string:
		return &stored, nil
	case map[string]any:
		if envelope, ok := stored["sealed"].(string); ok {
			plain, err := k.unwrap(cell.field(name), []byte(envelope))
			return new(string(plain)), err
		}
	}
	return nil, damaged(cell)
}

// mapFields replaces those of a column's Fields that an object has, and leaves the rest as they are.
func mapFields(cell Cell, encoded []byte, replace func(name string, value any) (any, error)) ([]byte, error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &object); err != nil {
		return nil, fmt.Errorf("decode %s: %w", cell, err)
	}
	for _, name := range cell.column.Fields {
		if object[name] == nil {
			continue
		}
		var value any
		_ = json.Unmarshal(object[name], &value) // It is part of valid JSON.
		value, err := replace(name, value)
		if err != nil {
			return nil, err
		}
		object[name], _ = json.Marshal(value) // It is made of strings, or came from JSON.
	}
	return json.Marshal(object)
}
