package encryption

import (
	"fmt"
	"strings"
)

// KeyIDsSQL returns an SQL array of the keys that the column's value is under, in the row with this name.
// Clear text counts as Off, and an empty value as null.
func (c *Column) KeyIDsSQL(row string) string {
	value := row + "." + c.Name
	var ids []string
	switch c.Form {
	case Text:
		ids = []string{keyIDSQL(value+" <> ''", value)}
	case Bytes:
		ids = []string{keyIDSQL(value+" <> ''", "encode("+value+", 'escape')")}
	case JSON:
		envelope := fmt.Sprintf("CASE WHEN jsonb_typeof(%s) = 'string' THEN %[1]s #>> '{}' END", value)
		ids = []string{keyIDSQL(value+" NOT IN ('{}', '[]', 'null')", envelope)}
	case Fields:
		for _, name := range c.Fields {
			field := value + " -> '" + name + "'"
			ids = append(ids, keyIDSQL(field+` NOT IN ('""', 'null')`, field+" ->> 'sealed'"))
		}
	}
	return "ARRAY[" + strings.Join(ids, ", ") + "]"
}

func keyIDSQL(isFilled, envelope string) string {
	id := fmt.Sprintf("CASE WHEN starts_with(%s, '%s') THEN split_part(%[1]s, '$', 3) ELSE '%[3]s' END",
		envelope, marker, Off)
	return fmt.Sprintf("CASE WHEN %s THEN %s END", isFilled, id)
}
