package values

// MapScalars returns a deep copy of a value in which all but the maps and the lists has gone through change.
func MapScalars(value any, change func(any) any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = MapScalars(item, change)
		}
		return list
	case Tree:
		tree := make(Tree, len(value))
		for key, item := range value {
			tree[key] = MapScalars(item, change)
		}
		return tree
	}
	return change(value)
}
