package vtranslate

import "strings"

// keysOnly is the step of a path that keeps a map's keys and blanks its values.
const keysOnly = "@keys"

// shape lists the fields to keep. A nil shape keeps all below it, and a list's shape is that of its items.
type shape map[string]shape

// shapeOf reads paths such as metadata.name.
func shapeOf(paths []string) shape {
	root := shape{}
	for _, path := range paths {
		root.add(path)
	}
	return root
}

func (s shape) add(path string) {
	name, rest, goesOn := strings.Cut(path, ".")
	switch below, known := s[name]; {
	case !goesOn:
		s[name] = nil
	case !known:
		s[name] = shapeOf([]string{rest})
	case below != nil:
		below.add(rest)
	}
}

// trimObject shares the kept values with its argument.
func (s shape) trimObject(fields content) content {
	if s == nil {
		return fields
	}
	kept := make(content, len(s))
	if _, ok := s[keysOnly]; ok {
		for name := range fields {
			kept[name] = ""
		}
	}
	for name, below := range s {
		if value, ok := fields[name]; ok {
			kept[name] = below.trim(value)
		}
	}
	return kept
}

func (s shape) trim(value any) any {
	switch value := value.(type) {
	case content:
		return s.trimObject(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.trim(item)
		}
		return items
	default:
		return value
	}
}
